// The queue of reported links, and the domains that are taken down.
import { button, toast } from "../core/actions.js";
import { call, get, pathOf } from "../core/api.js";
import { confirmed } from "../core/dialog.js";
import { badge, box, card, code, faint, h, heading, table } from "../core/dom.js";
import { text } from "../core/fields.js";
import { Form } from "../core/form.js";
import { counted, instant, time } from "../core/format.js";
import { Mistake } from "../core/messages.js";
import { panel } from "../core/panel.js";
import { destinations, linkAnchor, source, statusBadge } from "../links/model.js";

/** @typedef {import("../core/api.js").Item} Item */

/**
 * @param {string} domain
 * @param {() => Promise<unknown>} act
 * @returns {Promise<boolean>}
 */
function confirmTakedown(domain, act) {
  const reach = domain.includes(".")
    ? `${domain} or to any host under it`
    : `any host that ends in .${domain}, which is a whole top-level domain,`;
  return confirmed(
    `Take down ${domain}?`,
    `Every link of every owner that leads to ${reach} will be refused.`,
    "Take it down",
    act,
  );
}

/**
 * They are text and no links, since they may be harmful.
 * @param {string} title
 * @param {string[]} urls
 * @returns {HTMLElement | false}
 */
function urlList(title, urls) {
  return urls.length > 0 && box("", faint(title), ...urls.map((url) => h("p", {}, code(url))));
}

/**
 * @param {Item} report
 * @param {() => Promise<unknown>} reload
 * @returns {HTMLElement}
 */
function reportCard({ id, count, at, reason, reasons, link, is_deleted }, reload) {
  const about = source(link);
  const decide = (/** @type {string} */ decision, more = {}) =>
    call("PUT", `reports/${id}`, { body: { decision, ...more } });
  const finish = async (/** @type {Promise<boolean>} */ asked) => (await asked) && reload();
  const now = is_deleted ? [] : destinations(link);
  /** @type {string[]} */
  const then = [...new Set(reasons.flatMap((/** @type {Item} */ it) => it.destinations))];
  const hasMoved = then.some((url) => !now.some((current) => current.startsWith(url)));
  const hosts = new Set(
    [...then, ...now].flatMap((url) => URL.parse(url)?.hostname.replace(/\.$/, "") || []),
  );
  const given = reasons.length > 0 ? reasons : [{ at, count, reason, url: "" }];
  const block = () =>
    confirmed(
      `Block ${about}?`,
      "Its visitors will be refused, and its owner cannot change it.",
      "Block it",
      () => decide("block"),
    );
  const dismiss = () =>
    confirmed(
      `Dismiss the reports of ${about}?`,
      "The link stays as it is, and its reports are not kept.",
      "Dismiss them",
      () => decide("dismiss"),
    );
  const takeDown = (/** @type {string} */ host) =>
    confirmTakedown(host, () => decide("take_down_domain", { domain: host }));
  const row = (/** @type {Item} */ it) => [
    it.reason || faint("None was given."),
    code(it.url),
    time(it.at),
    it.count,
  ];
  return card(
    "",
    box(
      "row",
      h("h3", {}, is_deleted ? about : linkAnchor(link)),
      is_deleted ? badge("deleted since") : statusBadge(link),
      faint(`${counted(count, "report")}, owned by ${link.owner}`),
    ),
    hasMoved && urlList("When it was reported, it led to", then),
    urlList(hasMoved ? "Now it leads to" : "It leads to", now),
    table(["Reason", "Reported as", "When", "Times"], given.map(row), ""),
    box(
      "row",
      !is_deleted &&
        link.own_status !== "blocked" &&
        button("Block", () => finish(block()), { about, className: "danger" }),
      ...[...hosts].map((host) =>
        button(`Take down ${host}`, () => finish(takeDown(host)), {
          key: `${id} ${host}`,
          className: "danger",
        }),
      ),
      button("Dismiss", () => finish(dismiss()), { about }),
    ),
  );
}

/**
 * @param {string} typed
 * @returns {string} The host, as the API lists it.
 */
function hostIn(typed) {
  const host =
    URL.parse(
      typed.includes("://") ? typed : `https://${typed.replace(/^\*\./, "")}`,
    )?.hostname.replace(/\.$/, "") ?? "";
  if (!/^([\w-]+(\.[\w-]+)*|\[.*\])$/.test(host)) {
    throw new Mistake(
      "domain",
      "Give one host name, such as bad.example. The hosts under it are covered too.",
    );
  }
  return host;
}

/** @returns {import("../main.js").Page} */
export function abusePage() {
  const reload = () => Promise.all([queue.load(), takedowns.load()]);
  const queue = panel(async () => {
    const { reports } = await get("reports");
    return reports.length > 0
      ? reports.map((/** @type {Item} */ report) => reportCard(report, reload))
      : [card("", faint("No report awaits review."))];
  });
  const takedowns = panel(async () => {
    const lift = async (/** @type {string} */ domain) => {
      const act = () => call("DELETE", pathOf("takedowns", domain));
      if (
        await confirmed(
          `Lift the takedown of ${domain}?`,
          "The links that lead there will redirect again.",
          "Lift it",
          act,
        )
      ) {
        await reload();
      }
    };
    const row = (/** @type {Item} */ { domain, reason, at }) => [
      domain,
      reason,
      time(at),
      button("Lift", () => lift(domain), { about: domain }),
    ];
    return [
      table(
        ["Domain", "Reason", "Since", ""],
        (await get("takedowns")).takedowns.map(row),
        "No domain is taken down.",
      ),
    ];
  });
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values }) => {
    const domain = hostIn(values.domain);
    const earlier = (await get("takedowns")).takedowns.find(
      (/** @type {Item} */ it) => it.domain === domain,
    );
    if (earlier) {
      throw new Mistake("domain", `It has been taken down since ${instant(earlier.at)}.`);
    }
    const act = () => call("PUT", pathOf("takedowns", domain), { body: { reason: values.reason } });
    if (!(await confirmTakedown(domain, act))) throw new Mistake("", "Nothing was taken down.");
    toast(`${domain} is taken down.`);
    await reload();
  };
  const adding = new Form(
    { action: "Take down", draft: "takedown", isOneLine: true, isDangerous: true, send },
    text("domain", "Destination domain", { required: true }),
    text("reason", "Reason"),
  );
  return {
    content: [
      heading("Abuse", "Visitors report links at /report on this server."),
      h("h2", {}, "Reports"),
      queue.element,
      card("Domains taken down", adding.element, takedowns.element),
    ],
    load: reload,
  };
}
