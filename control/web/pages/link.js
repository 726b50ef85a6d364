// One link or rule: its clicks, its settings, its visits and its history.
import { button, download, toast } from "../core/actions.js";
import { changed, current, go, href, pick } from "../core/address.js";
import { Problem, call, get, getFile } from "../core/api.js";
import { confirmed } from "../core/dialog.js";
import { anchor, box, card, faint, fill, h, heading } from "../core/dom.js";
import { country, time } from "../core/format.js";
import { pagedTable } from "../core/paged.js";
import { isAdmin } from "../core/session.js";
import { clicksView } from "../clicks/view.js";
import { canChange, linkHeader } from "../links/actions.js";
import { Editor, settingsView } from "../links/editor.js";
import { endpoint, identity, isRule, source } from "../links/model.js";
import { trialCard } from "../links/trial.js";
import { auditTable } from "./audit.js";

/** @typedef {import("../links/model.js").Link} Link */
/** @typedef {{label: string, element: HTMLElement, load?: () => Promise<void>}} Tab */

/**
 * @param {Link} link
 * @returns {Tab}
 */
function visitsTab(link) {
  const { path, query } = endpoint(identity(link), "/visits");
  const visits = pagedTable({
    path,
    query: () => query,
    member: "visits",
    columns: ["When", "From", "Referrer", "With", "Route"],
    row: (visit) => [
      time(visit.at),
      visit.city.startsWith("(")
        ? country(visit.country)
        : `${visit.city}, ${country(visit.country)}`,
      visit.referrer,
      visit.bot ? "A bot" : `${visit.browser} on ${visit.os}`,
      [visit.route, visit.variant].filter(Boolean).join("/"),
    ],
    empty: "It has had no visit for as long as single visits are kept.",
  });
  return { label: "Visits", element: card("", visits.element), load: visits.load };
}

/**
 * @param {Link} link
 * @returns {HTMLElement}
 */
function dataCard(link) {
  const query = identity(link);
  const end = (
    /** @type {string} */ verb,
    /** @type {string} */ consequence,
    /** @type {() => Promise<unknown>} */ act,
  ) =>
    button(
      `${verb} it`,
      async () => {
        if (
          !(await confirmed(
            `${verb} ${source(link)}?`,
            `${consequence} This cannot be undone.`,
            verb,
            act,
          ))
        ) {
          return;
        }
        toast("It is gone.");
        go(href(""));
      },
      { className: "danger" },
    );
  const forgetting = endpoint(query, "/forget");
  return card(
    "Its data",
    canChange(link) &&
      faint(
        `Deleting keeps its history and its clicks. Erasing removes them too.${isAdmin() ? " Both keep its code from other owners, and forgetting frees it." : ""}`,
      ),
    box(
      "row",
      button("Download it with its visits", async () =>
        download(await getFile("data", { query }), ["data", source(link)], "jsonl"),
      ),
      canChange(link) &&
        end("Erase", "It is deleted, and nothing is kept of its destinations or its clicks.", () =>
          call("DELETE", "data", { query }),
        ),
      isAdmin() &&
        end(
          "Forget",
          "It is as if it had never been: its clicks are no longer shown, and any owner can take its code.",
          () => call("POST", forgetting.path, { query: forgetting.query }),
        ),
    ),
  );
}

/**
 * @param {Link} link
 * @returns {string} Something that it answers.
 */
function exampleUrl(link) {
  if (!isRule(link)) return link.short_url;
  return link.short_url
    .replace("//*.", "//any.")
    .replace(/\/:\w+/g, "/example")
    .replace("*", "example");
}

/** @returns {Promise<import("../main.js").Page>} */
export async function linkPage() {
  const named = pick(["code", "domain", "query", "pattern", "regex"]);
  const { path, query } = endpoint({ code: "", ...named });
  /** @type {Link} */
  let link;
  try {
    link = await get(path, query);
  } catch (error) {
    if (!(error instanceof Problem) || error.status !== 404) throw error;
    const why = faint("It may have been deleted, or be another owner's.");
    return {
      content: [
        heading("There is no such link", ""),
        card("", why, anchor(href(""), "Go to the links")),
      ],
    };
  }
  const top = box("stack");
  const follow = (/** @type {Link} */ newer) => {
    editor?.follow(newer);
    drawTop(newer);
  };
  const drawTop = (/** @type {Link} */ newer) => {
    link = newer;
    fill(top, ...linkHeader(link, follow));
  };
  const editor = canChange(link) ? new Editor(link, drawTop) : undefined;
  const history = auditTable(() => identity(link));
  /** @type {Record<string, Tab>} */
  const tabs = {
    clicks: {
      label: "Clicks",
      ...clicksView(() => ({
        ...endpoint(identity(link), "/overview"),
        names: [source(link)],
        link,
      })),
    },
    settings: {
      label: "Settings",
      element: box(
        "stack",
        card("", editor?.element ?? settingsView(link)),
        trialCard(exampleUrl(link)),
        dataCard(link),
      ),
    },
    visits: visitsTab(link),
    history: { label: "History", element: card("", history.element), load: history.load },
  };
  const bar = h("nav", { className: "tabs", ariaLabel: "This link" });
  const load = async () => {
    const chosen =
      Object.keys(tabs).find((name) => name === current().query.get("tab")) ?? "clicks";
    fill(
      bar,
      ...Object.entries(tabs).map(([name, { label, element }]) => {
        element.hidden = name !== chosen;
        return h(
          "a",
          {
            href: changed({ tab: name, rows: null }),
            ariaCurrent: name === chosen ? "page" : null,
            "data-key": `tab ${name}`,
          },
          label,
        );
      }),
    );
    await tabs[chosen].load?.();
  };
  drawTop(link);
  return { content: [top, bar, ...Object.values(tabs).map((tab) => tab.element)], load };
}
