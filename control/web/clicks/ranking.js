// The most frequent values of something, each with a bar behind it.
import { box, card, faint, h } from "../core/dom.js";
import { number, percent } from "../core/format.js";

const ROWS_SHOWN = 7;

/**
 * @param {string} title
 * @param {[Node | string, number][]} counts
 * @param {number} whole What the shares are of.
 * @returns {HTMLElement}
 */
export function ranking(title, counts, whole) {
  if (counts.length === 0) return card(title, faint("No clicks in this period."));
  const sorted = [...counts].sort((a, b) => b[1] - a[1]);
  const rows = sorted.map(([label, count]) => {
    const row = h(
      "li",
      {},
      box("label", label),
      h("span", {}, number(count)),
      h("span", { className: "faint" }, percent(count / whole)),
    );
    row.style.setProperty("--share", `${(100 * count) / sorted[0][1]}%`);
    return row;
  });
  const rest = rows.slice(ROWS_SHOWN);
  const more = h(
    "details",
    {},
    h("summary", {}, `${number(rest.length)} more`),
    h("ol", { className: "ranks", start: ROWS_SHOWN + 1 }, ...rest),
  );
  return card(
    title,
    h("ol", { className: "ranks" }, ...rows.slice(0, ROWS_SHOWN)),
    rest.length > 0 && more,
  );
}
