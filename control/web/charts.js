// Bar charts, as plain elements that scale with the page.
import { box, card, faint, h } from "./dom.js";

const ROWS_MAX = 7;

/** @param {HTMLElement} element @param {number} part @param {number} whole @returns {HTMLElement} */
function sized(element, part, whole) {
  element.style.setProperty("--share", `${(100 * part) / Math.max(whole, 1)}%`);
  return element;
}

/** @param {{time: string, clicks: number}[]} series @param {string} granularity @returns {HTMLElement} */
export function timeline(series, granularity) {
  const most = Math.max(...series.map((bucket) => bucket.clicks));
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: granularity === "day" ? undefined : "short" });
  const times = series.map((bucket) => format.format(new Date(bucket.time)));
  const bars = series.map(({ clicks }, at) => sized(h("div", { title: `${times[at]}: ${clicks.toLocaleString()}` }), clicks, most));
  const peak = `Peak ${most.toLocaleString()} per ${granularity}`;
  const chart = h("div", { className: "chart", role: "img", ariaLabel: `Clicks over time. ${peak}` }, ...bars);
  return box("", chart, box("row apart", faint(times[0]), faint(peak), faint(times[times.length - 1])));
}

/** @param {string} title @param {[string | Node, number][]} counts @returns {HTMLElement} */
export function ranking(title, counts) {
  const top = [...counts].sort((a, b) => b[1] - a[1]).slice(0, ROWS_MAX);
  const rows = top.map(([name, count]) => sized(h("li", {}, h("span", {}, name), h("span", {}, count.toLocaleString())), count, top[0][1]));
  return card(title, rows.length ? h("ol", { className: "bars" }, ...rows) : faint("Nothing yet."));
}
