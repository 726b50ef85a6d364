// A table of the newest rows of something, to which older ones can be added.
import { button } from "./actions.js";
import { amend, current } from "./address.js";
import { get } from "./api.js";
import { box, table } from "./dom.js";
import { panel } from "./panel.js";

const PAGE_ROWS = 50;

/**
 * @typedef {object} Listing
 * @property {string} path
 * @property {() => import("./address.js").Values} [query]
 * @property {string} member The answer's member that has the items.
 * @property {string[]} columns
 * @property {(item: import("./api.js").Item) => import("./dom.js").Child[]} row
 * @property {string} empty
 */

/**
 * @param {Listing} listing
 * @returns {import("./panel.js").Panel}
 */
export function pagedTable({ path, query, member, columns, row, empty }) {
  const shown = panel(async () => {
    const wanted = Number(current().query.get("rows")) || PAGE_ROWS;
    const items = [];
    let cursor = "";
    do {
      const page = await get(path, {
        ...query?.(),
        cursor,
        limit: Math.max(wanted - items.length, 1),
      });
      items.push(...page[member]);
      cursor = page.next_cursor;
    } while (cursor && items.length < wanted);
    const more = () => {
      amend({ rows: wanted + PAGE_ROWS });
      return shown.load();
    };
    return [table(columns, items.map(row), empty), cursor && box("row", button("Show more", more))];
  });
  return shown;
}
