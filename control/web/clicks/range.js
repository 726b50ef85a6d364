// The stretch of time that the address asks for, and the one before it.
import { pick } from "../core/address.js";
import { TIME_ZONE, localParts } from "../core/format.js";

/** @typedef {{from: string, to: string, granularity: string, tz: string}} Period */

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
/** So many days are still shown by the hour. */
const HOURLY_DAYS_MAX = 3;

export const CUSTOM = "custom";

/** @type {[string, string][]} The first is the default. */
export const RANGES = [
  ["", "Last 30 days"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["90d", "Last 90 days"],
  ["365d", "Last year"],
  [CUSTOM, "Choose the days"],
];

/**
 * Days are not all of one length.
 * @param {Date} date
 * @param {number} days
 * @returns {Date}
 */
function daysLater(date, days) {
  const later = new Date(date);
  later.setDate(later.getDate() + days);
  return later;
}

/**
 * @param {string | undefined} day
 * @returns {Date | null}
 */
function startOf(day) {
  const date = new Date(`${day}T00:00`);
  // A year that is still being typed is a small number.
  return date.getFullYear() >= 1971 ? date : null;
}

/** @returns {{now: Period, before: Period}} While a range is not over, the one before is cut at the same point. */
export function periods() {
  const { range = "30d", from, to } = pick(["range", "from", "to"]);
  const period = (
    /** @type {Date} */ start,
    /** @type {Date} */ end,
    /** @type {string} */ granularity,
  ) => ({ from: start.toISOString(), to: end.toISOString(), granularity, tz: TIME_ZONE });
  const now = new Date(Math.ceil((Date.now() + 1) / MINUTE_MS) * MINUTE_MS);
  if (range === "1h" || range === "24h") {
    const [granularity, lengthMs] = range === "1h" ? ["minute", HOUR_MS] : ["hour", DAY_MS];
    const earlier = (/** @type {number} */ times) => new Date(now.getTime() - times * lengthMs);
    return {
      now: period(earlier(1), now, granularity),
      before: period(earlier(2), earlier(1), granularity),
    };
  }
  const today = startOf(localParts(new Date())[0]) ?? now;
  const oneEnd = (range === CUSTOM && startOf(to)) || today;
  const otherEnd =
    (range === CUSTOM && startOf(from)) || daysLater(oneEnd, 1 - (parseInt(range) || 30));
  const [first, last] = otherEnd < oneEnd ? [otherEnd, oneEnd] : [oneEnd, otherEnd];
  const days = Math.round((last.getTime() - first.getTime()) / DAY_MS) + 1;
  const granularity = days <= HOURLY_DAYS_MAX ? "hour" : "day";
  const end = first < now && now < daysLater(last, 1) ? now : daysLater(last, 1);
  return {
    now: period(first, end, granularity),
    before: period(daysLater(first, -days), daysLater(end, -days), granularity),
  };
}
