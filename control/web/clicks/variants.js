// A link's routes and variants side by side, with the share that each was meant to get.
import { changed } from "../core/address.js";
import { anchor, card, table } from "../core/dom.js";
import { number, percent, readable } from "../core/format.js";

/** @typedef {import("../core/api.js").Item} Item */

/**
 * @typedef {object} Choice
 * @property {"route" | "variant"} dimension
 * @property {string} label As reports have it.
 * @property {string} leadsTo
 * @property {number} [meant] For a variant, its share of its route's visitors.
 */

/**
 * @param {import("../links/model.js").Link} link
 * @returns {Choice[]}
 */
function choicesOf(link) {
  /** @type {Choice[]} */
  const all = link.routes.flatMap((/** @type {Item} */ route, /** @type {number} */ at) => {
    const label = route.name ?? String(at + 1);
    if (!route.split) {
      return [
        {
          dimension: "route",
          label,
          leadsTo: route.long_url ?? `Answers ${route.redirect_status}`,
        },
      ];
    }
    const weights = route.split.reduce(
      (/** @type {number} */ sum, /** @type {Item} */ { weight }) => sum + weight,
      0,
    );
    return route.split.map((/** @type {Item} */ variant, /** @type {number} */ place) => ({
      dimension: "variant",
      label: `${label}/${variant.name ?? place + 1}`,
      leadsTo: variant.long_url,
      meant: variant.weight / weights,
    }));
  });
  return all.length > 0
    ? [...all, { dimension: "route", label: "default", leadsTo: link.long_url }]
    : [];
}

/**
 * @param {import("../links/model.js").Link} link
 * @param {Item} distributions
 * @returns {HTMLElement | false}
 */
export function variantsCard(link, distributions) {
  const choices = choicesOf(link);
  const counts = {
    route: new Map(Object.entries(distributions.route)),
    variant: new Map(Object.entries(distributions.variant)),
  };
  for (const dimension of /** @type {const} */ (["variant", "route"])) {
    const isKnown = (/** @type {string} */ label) =>
      choices.some((it) => it.label === label || it.label.startsWith(`${label}/`));
    for (const label of counts[dimension].keys()) {
      if (!isKnown(label)) {
        choices.push({ dimension, label, leadsTo: "It has been removed or renamed" });
      }
    }
  }
  const row = (/** @type {Choice} */ { dimension, label, leadsTo, meant }) => {
    const clicks = counts[dimension].get(label) ?? 0;
    const ofRoute = counts.route.get(label.split("/")[0]) ?? 0;
    const share = dimension === "variant" && ofRoute > 0 && percent(clicks / ofRoute);
    return [
      anchor(changed({ [dimension]: label }), label),
      readable(leadsTo),
      number(clicks),
      share,
      meant !== undefined && percent(meant),
    ];
  };
  const columns = ["Route or variant", "Leads to", "Clicks", "Share of its split", "Meant share"];
  return choices.length > 0 && card("Routes and variants", table(columns, choices.map(row), ""));
}
