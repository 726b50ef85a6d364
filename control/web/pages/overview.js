// The clicks of an owner, a domain or a tag, and the paths that were asked for in vain.
import { button, toast } from "../core/actions.js";
import { href, pick } from "../core/address.js";
import { call, get } from "../core/api.js";
import { domains } from "../core/choices.js";
import { ask } from "../core/dialog.js";
import { anchor, badge, box, card, code, faint, fill, heading, table } from "../core/dom.js";
import { url } from "../core/fields.js";
import { number, readable } from "../core/format.js";
import { Mistake, plainly } from "../core/messages.js";
import { panel } from "../core/panel.js";
import { isAdmin } from "../core/session.js";
import { clicksView } from "../clicks/view.js";
import { CRITERIA, criteria } from "./links.js";

/**
 * It is imported, since a path of an old site need not be a good alias.
 * @param {string} target A host and a path.
 * @returns {Promise<boolean>}
 */
async function redirect(target) {
  const slash = target.indexOf("/");
  const [host, source] = [target.slice(0, slash), target.slice(slash)];
  const domain = (await domains()).find(({ name }) => name === host);
  const reach =
    !domain &&
    faint(
      `${host} is not among the domains, so ${readable(source)} will redirect on every shared host.`,
    );
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values }) => {
    const row = {
      source,
      long_url: values.long_url,
      domain: domain?.name,
      owner: domain?.owner ?? undefined,
      redirect_status: 302,
    };
    const { refused } = await call("POST", "import", {
      query: { format: "jsonl" },
      body: new Blob([JSON.stringify(row)]),
    });
    if (refused.length > 0) throw new Mistake("long_url", plainly(refused[0].reason));
    toast(`${readable(target)} redirects now.`);
  };
  return ask(
    `Redirect ${readable(target)}`,
    { action: "Make the redirect", send },
    url("long_url", "Destination", { required: true }),
    reach,
  );
}

/** @returns {import("../core/panel.js").Panel} */
function unknownPaths() {
  const shown = panel(async () => {
    const { unknown_paths } = await get("analytics", { with_links: "false", limit: 20 });
    const row = (
      /** @type {import("../core/api.js").Item} */ { target, requests, is_answered },
    ) => [
      code(readable(target)),
      number(requests),
      is_answered
        ? badge("has a link now", "good")
        : button("Redirect", async () => (await redirect(target)) && shown.load(), {
            about: target,
          }),
    ];
    return [
      table(
        ["Path", "Requests", ""],
        unknown_paths.map(row),
        "Nobody has asked for a path that has no link.",
      ),
    ];
  });
  return shown;
}

/** @returns {import("../main.js").Page} */
export function overviewPage() {
  const further = box("row");
  const subject = () => {
    const others = Object.entries(pick(CRITERIA)).filter(
      ([name]) => !["domain", "tag", "owner"].includes(name),
    );
    fill(
      further,
      others.length > 0 &&
        faint(
          "These are only the links of ",
          anchor(href("", pick(CRITERIA)), "a filtered list"),
          ". ",
          anchor(href("overview"), "Show all"),
        ),
    );
    return {
      path: "overview",
      query: criteria(),
      names: Object.values(pick(["owner", "domain", "tag"])),
    };
  };
  const clicks = clicksView(subject, (filters) => filters.scope());
  const unknown = isAdmin() ? unknownPaths() : undefined;
  return {
    content: [
      heading(
        "Overview",
        "Choose a country, a referrer or a device below to see only those visitors.",
      ),
      further,
      clicks.element,
      unknown &&
        card(
          "Unknown paths",
          faint("These were asked for most on any domain in the last 30 days, and not found."),
          unknown.element,
        ),
    ],
    load: () => Promise.all([clicks.load(), unknown?.load()]),
  };
}
