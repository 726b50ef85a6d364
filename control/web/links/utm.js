// UTM fields live in a link's destinations, so a destination that is typed anew has to be given them.
import { destinations } from "./model.js";

/** @typedef {import("../core/api.js").Item} Item */

/**
 * @param {string} url
 * @param {[string, string][]} fields
 * @returns {string} A parameter that it has already stays as it is.
 */
function withFields(url, fields) {
  const [, address = "", fragment = ""] = /^([^#]*)(.*)$/s.exec(url) ?? [];
  const missing = fields.filter(([name]) => !new RegExp(`[?&]utm_${name}(=|&|$)`).test(address));
  const added = missing.map(([name, value]) => `utm_${name}=${encodeURIComponent(value)}`).join("&");
  return added ? `${address}${address.includes("?") ? "&" : "?"}${added}${fragment}` : url;
}

/**
 * @param {import("./model.js").Link} link As it is saved.
 * @param {Item} change Its new destinations get the link's UTM fields.
 * @returns {void}
 */
export function carryUtmOver(link, change) {
  const fields = Object.entries(link.utm ?? {}).filter(([, value]) => value);
  const old = destinations(link);
  const routed = (change.routes ?? []).flatMap((/** @type {Item} */ route) => [route, ...(route.split ?? [])]);
  for (const choice of [change, ...routed]) {
    if (choice.long_url && !old.includes(choice.long_url)) choice.long_url = withFields(choice.long_url, fields);
  }
}
