// UTM fields live in a link's destinations, so a destination that is typed anew has to be given them.
import { destinations } from "./model.js";

/** @typedef {import("../core/api.js").Item} Item */

const FIELD = /^utm_(source|medium|campaign|term|content)=/;

/**
 * @param {string} url
 * @returns {{page: string, parameters: string[], fragment: string}} All are as they are written.
 */
function partsOf(url) {
  const [, page = "", query = "", fragment = ""] = /^([^?#]*)\??([^#]*)(.*)$/s.exec(url) ?? [];
  return { page, parameters: query.split("&").filter(Boolean), fragment };
}

/**
 * @param {import("./model.js").Link} link As it is saved.
 * @param {Item} change Its new web pages get the link's UTM fields, unless they have any of their own.
 * @returns {void}
 */
export function carryUtmOver(link, change) {
  const fields = partsOf(link.long_url ?? "").parameters.filter((it) => FIELD.test(it));
  // Whoever changes only a page's query means just what they have typed.
  const oldPages = destinations(link).map((url) => partsOf(url).page);
  const routed = (change.routes ?? []).flatMap((/** @type {Item} */ route) => [
    route,
    ...(route.split ?? []),
  ]);
  for (const choice of [change, ...routed]) {
    const { page, parameters, fragment } = partsOf(choice.long_url ?? "");
    const isNewPage = /^(https?:|\/)/i.test(page) && !oldPages.includes(page);
    const hasOwnFields = parameters.some((it) => FIELD.test(it));
    if (fields.length > 0 && isNewPage && !hasOwnFields) {
      choice.long_url = `${page}?${[...parameters, ...fields].join("&")}${fragment}`;
    }
  }
}
