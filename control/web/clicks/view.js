// The clicks of one link or of many: their range, their chart, and who has made them.
import { button, csv, download } from "../core/actions.js";
import { changed, current, pick } from "../core/address.js";
import { get } from "../core/api.js";
import { anchor, box, card, faint, figures, h, notice } from "../core/dom.js";
import { Filters } from "../core/filters.js";
import { country, instant, localParts, number, percent } from "../core/format.js";
import { panel } from "../core/panel.js";
import { linkAnchor, source } from "../links/model.js";
import { CUSTOM, RANGES, periods } from "./range.js";
import { ranking } from "./ranking.js";
import { timeline } from "./timeline.js";
import { variantsCard } from "./variants.js";

/** @typedef {import("../core/api.js").Item} Item */

/**
 * @typedef {object} Subject
 * @property {string} path Of its overview in the API.
 * @property {Item} query
 * @property {string[]} names For a file that is downloaded.
 * @property {import("../links/model.js").Link} [link] If it is only one.
 */

const TITLES = {
  referrer: "Referrers",
  country: "Countries",
  city: "Cities",
  device: "Devices",
  browser: "Browsers",
  os: "Systems",
};
const DIMENSIONS = [...Object.keys(TITLES), "route", "variant"];
/** It stands for many values, so nothing can be filtered by it. */
const OTHER = "(other)";

/** @type {(dimension: string, value: string) => string} */
const shown = (dimension, value) => (dimension === "country" ? country(value) : value);

/**
 * @param {number} now
 * @param {number | undefined} before
 * @returns {HTMLElement}
 */
function compared(now, before) {
  if (before === undefined) return box("", number(now));
  const change =
    before === 0 ? "" : `${now < before ? "▼" : "▲"} ${percent(Math.abs(now - before) / before)} `;
  return box(
    "",
    number(now),
    faint(now === before ? "as in the period before" : `${change}from ${number(before)} before`),
  );
}

/**
 * @param {Item} overview
 * @returns {Blob}
 */
function asCsv({ series, distributions, top_links }) {
  return csv([
    ["kind", "value", "clicks"],
    ...series.map((/** @type {Item} */ { time, clicks }) => ["time", time, clicks]),
    ...DIMENSIONS.flatMap((dimension) =>
      Object.entries(distributions[dimension]).map(([value, clicks]) => [dimension, value, clicks]),
    ),
    ...top_links.map((/** @type {Item} */ { link, clicks }) => ["link", source(link), clicks]),
  ]);
}

/**
 * @param {Record<string, string>} segment
 * @returns {HTMLElement | false}
 */
function segmentChips(segment) {
  const chip = (/** @type {[string, string]} */ [dimension, value]) => {
    const element = anchor(
      changed({ [dimension]: null }),
      `${shown(dimension, value)} ×`,
      "badge tag",
    );
    element.ariaLabel = `Stop filtering by ${shown(dimension, value)}`;
    return element;
  };
  return (
    Object.keys(segment).length > 0 &&
    box("row", h("span", { className: "faint" }, "Only"), ...Object.entries(segment).map(chip))
  );
}

/**
 * @param {Item} overview
 * @param {Record<string, string>} segment
 * @returns {HTMLElement[]}
 */
function rankings({ distributions, clicks }, segment) {
  return Object.entries(TITLES).map(([dimension, title]) => {
    const label = (/** @type {string} */ value) => {
      if (value === OTHER) return value;
      const element = anchor(
        changed({ [dimension]: segment[dimension] === value ? null : value }),
        shown(dimension, value),
      );
      element.dataset.key = `${dimension} ${value}`;
      return element;
    };
    return ranking(
      title,
      Object.entries(distributions[dimension]).map(([value, count]) => [label(value), count]),
      clicks,
    );
  });
}

/**
 * @param {Subject} subject
 * @returns {Promise<import("../core/dom.js").Child[]>}
 */
async function draw({ path, query, names, link }) {
  const segment = pick(DIMENSIONS);
  const { now: period, before: earlier } = periods();
  const [now, whole, visitors] = await Promise.all([
    get(path, { ...query, ...segment, ...period }),
    get(path, { ...query, ...segment, ...earlier }),
    link && get(path.replace(/overview$/, "analytics"), { ...query, ...period }),
  ]);
  // A comparison with a period that is known only in part would mislead.
  const before = whole.known_from ? undefined : whole;
  const isFiltered = Object.keys(segment).length > 0;
  const days = [period.from, new Date(period.to).getTime() - 1].map(
    (time) => localParts(new Date(time))[0],
  );
  const save = () =>
    download(asCsv(now), ["clicks", ...names, ...Object.values(segment), ...days], "csv");
  const summary = figures({
    Clicks: compared(now.clicks, before?.clicks),
    "Visitors, day by day": visitors && !isFiltered && number(visitors.unique_visitors),
    Bots: compared(now.bot_clicks, before?.bot_clicks),
    "Clicks of all time":
      link &&
      !isFiltered &&
      box("", number(link.total_clicks), faint("with any that it was imported with")),
    Links: !link && number(now.links),
  });
  const top =
    !link &&
    ranking(
      "Top links",
      now.top_links.map((/** @type {Item} */ it) => [linkAnchor(it.link), it.clicks]),
      now.clicks,
    );
  return [
    segmentChips(segment),
    now.known_from &&
      notice(
        "warning",
        h(
          "p",
          {},
          `Only the clicks since ${instant(now.known_from)} can be filtered, so earlier ones are left out.`,
        ),
      ),
    card(
      "",
      box("row apart", summary, button("Download CSV", save)),
      now.series.length > 0 && timeline(now.series, before?.series ?? [], period.granularity),
      now.scaled &&
        faint(
          "An engine was too busy to record every click, so some counts are scaled up from a sample.",
        ),
    ),
    link && variantsCard(link, now.distributions),
    top,
    box("grid", ...rankings(now, segment)),
  ];
}

/**
 * @param {() => Subject} subject
 * @param {(filters: Filters) => import("../core/dom.js").Child[]} [moreFilters]
 * @returns {import("../core/panel.js").Panel}
 */
export function clicksView(subject, moreFilters = () => []) {
  const report = panel(() => draw(subject()));
  const filters = new Filters(report.load);
  const days = [
    filters.typed("from", "First day", { type: "date" }),
    filters.typed("to", "Last day", { type: "date" }),
  ];
  const controls = box(
    "line filters",
    filters.choice("range", "Period", RANGES),
    ...days,
    ...moreFilters(filters),
  );
  const load = () => {
    filters.show();
    days.forEach((day) => (day.hidden = current().query.get("range") !== CUSTOM));
    return report.load();
  };
  return { element: box("stack", controls, report.element), load };
}
