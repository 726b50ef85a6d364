// Clicks over time, as bars with axes. A finger, a pointer or the arrow keys pick one to read.
import { box, h } from "../core/dom.js";
import { counted, number } from "../core/format.js";

/** @typedef {{time: string, clicks: number}} Bucket */

const SVG = "http://www.w3.org/2000/svg";
const GRID_LINES = 4;
/** With more bars than this, gaps between them would leave nothing to see. */
const GAPPED_BARS_MAX = 100;

/**
 * @param {number} most
 * @returns {number} A round step between the lines of the grid.
 */
function gridStep(most) {
  const least = Math.max(most / GRID_LINES, 1);
  const magnitude = 10 ** Math.floor(Math.log10(least));
  return magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= least) ?? 10);
}

/**
 * @param {string} className
 * @param {string} outline
 * @returns {SVGElement}
 */
function path(className, outline) {
  const element = document.createElementNS(SVG, "path");
  element.setAttribute("class", className);
  element.setAttribute("d", outline);
  return element;
}

/**
 * One unit is a bucket across, and a click down from `top`.
 * @param {Bucket[]} series
 * @param {Bucket[]} before
 * @param {number} step
 * @returns {{svg: SVGElement, mark: SVGElement}}
 */
function drawing(series, before, step) {
  const top = step * GRID_LINES;
  const gap = series.length > GAPPED_BARS_MAX ? 0 : 0.12;
  // One click among thousands still shows.
  const height = (/** @type {number} */ clicks) => (clicks > 0 ? Math.max(clicks, top / 100) : 0);
  const bars = series.map(({ clicks }, at) =>
    clicks > 0 ? `M${at + gap} ${top}v${-height(clicks)}h${1 - 2 * gap}V${top}z` : "",
  );
  const line = before
    .slice(0, series.length)
    .map(({ clicks }, at) => `${at === 0 ? "M" : "L"}${at + 0.5} ${top - clicks}`);
  const grid = Array.from(
    { length: GRID_LINES + 1 },
    (_, at) => `M0 ${at * step}H${series.length}`,
  );
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 ${series.length} ${top}`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.ariaHidden = "true";
  const mark = path("mark", `M0 0h1V${top}h-1z`);
  svg.append(
    mark,
    path("grid", grid.join("")),
    path("bars", bars.join("")),
    path("before", line.join("")),
  );
  return { svg, mark };
}

/**
 * @param {Bucket[]} series
 * @param {Bucket[]} before
 * @param {string} granularity
 * @returns {HTMLElement}
 */
export function timeline(series, before, granularity) {
  const isDaily = granularity === "day";
  const full = new Intl.DateTimeFormat(undefined, {
    dateStyle: "medium",
    timeStyle: isDaily ? undefined : "short",
  });
  const brief = new Intl.DateTimeFormat(
    undefined,
    isDaily ? { month: "short", day: "numeric" } : { timeStyle: "short" },
  );
  const step = gridStep(
    [...series, ...before].reduce((most, { clicks }) => Math.max(most, clicks), 0),
  );
  const { svg, mark } = drawing(series, before, step);
  const last = series.length - 1;
  const slider = {
    role: "slider",
    tabIndex: 0,
    ariaLabel: "Clicks over time",
    ariaValueMin: "0",
    ariaValueMax: String(last),
  };
  const plot = h("div", { className: "plot", ...slider, "data-key": "plot" }, svg);
  const readout = h("p", { className: "readout", ariaHidden: "true" });
  const pick = (/** @type {number} */ wanted) => {
    const at = Math.min(Math.max(wanted, 0), last);
    const earlier = before[at]
      ? `, against ${number(before[at].clicks)} on ${full.format(new Date(before[at].time))}`
      : "";
    const text = `${full.format(new Date(series[at].time))}: ${counted(series[at].clicks, "click")}${earlier}`;
    readout.textContent = text;
    plot.ariaValueText = text;
    plot.ariaValueNow = String(at);
    mark.setAttribute("transform", `translate(${at})`);
  };
  plot.onpointerdown = plot.onpointermove = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    pick(Math.floor(((clientX - left) / width) * series.length));
  };
  plot.onkeydown = (event) => {
    const by = {
      ArrowLeft: -1,
      ArrowDown: -1,
      ArrowRight: 1,
      ArrowUp: 1,
      PageDown: -7,
      PageUp: 7,
      Home: -last,
      End: last,
    }[event.key];
    if (by === undefined) return;
    event.preventDefault();
    pick(Number(plot.ariaValueNow) + by);
  };
  pick(last);
  const compact = new Intl.NumberFormat(undefined, {
    notation: "compact",
    maximumFractionDigits: 1,
  });
  const counts = Array.from({ length: GRID_LINES + 1 }, (_, at) =>
    h("span", {}, compact.format((GRID_LINES - at) * step)),
  );
  const labelled = new Set([0, 1, 2, 3].map((third) => Math.round((third * last) / 3)));
  const times = [...labelled].map((at) => h("span", {}, brief.format(new Date(series[at].time))));
  const legend = box(
    "row legend",
    h("span", { className: "now" }, "This period"),
    before.length > 0 && h("span", { className: "earlier" }, "The one before"),
  );
  return box(
    "stack",
    box("row apart", readout, legend),
    box("chart", box("counts", ...counts), plot, box("times", ...times)),
  );
}
