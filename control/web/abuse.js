// The queue of reported links, and the domains that are taken down.
import { call } from "./api.js";
import { box, button, card, faint, field, form, h, refresh, submit, table } from "./dom.js";

/** @typedef {{id: number, count: number, reason: string, link: import("./api.js").Link}} Report */

/** The destination is text, and no link: it may be harmful. @param {Report} report @returns {HTMLElement} */
function review({ id, count, reason, link }) {
  const decide = (/** @type {string} */ decision) => call("PUT", `reports/${id}`, { decision }).then(refresh);
  const host = URL.parse(link.long_url)?.hostname;
  return card(link.short_url,
    h("p", {}, h("code", {}, link.long_url)),
    faint(`Reported ${count === 1 ? "once" : `${count} times`}${reason && `: ${reason}`}`),
    box("row",
      button("Block the link", () => decide("block"), "danger"),
      host && button(`Take down ${host}`, async () => confirm(`Every link to ${host} will answer 451.`) && decide("take_down_domain"), "danger"),
      button("Dismiss", () => decide("dismiss"))));
}

/** @returns {Promise<import("./dom.js").Child[]>} */
export async function abusePage() {
  const [{ reports }, { takedowns }] = await Promise.all([call("GET", "reports"), call("GET", "takedowns")]);
  const path = (/** @type {string} */ domain) => `takedowns/${encodeURIComponent(domain)}`;
  const row = (/** @type {Record<string, string>} */ { domain, reason, at }) => [domain, reason, at.slice(0, 10), button("Lift", () => call("DELETE", path(domain)).then(refresh))];
  const adding = form(({ domain, reason }) => call("PUT", path(domain), { reason }).then(refresh),
    box("row", field("Destination domain", "domain", { required: true }), field("Reason", "reason"), submit("Take down")));
  return [
    h("h1", {}, "Abuse"),
    ...(reports.length > 0 ? reports.map(review) : [card("", faint("No report awaits review."))]),
    card("Domains taken down", adding, takedowns.length > 0 && table(["Domain", "Reason", "Since", ""], takedowns.map(row))),
  ];
}
