// Numbers, times and places, as the person at this browser writes them.
import { h } from "./dom.js";

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const INSTANT = new Intl.DateTimeFormat(undefined, {
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
});
const REGIONS = new Intl.DisplayNames(undefined, { type: "region" });

/**
 * @param {number} count
 * @returns {string}
 */
export function number(count) {
  return count.toLocaleString();
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} share From 0 to 1.
 * @returns {string}
 */
export function percent(share) {
  return share.toLocaleString(undefined, {
    style: "percent",
    maximumFractionDigits: Math.abs(share) < 0.1 ? 1 : 0,
  });
}

/**
 * @param {string} iso
 * @returns {string}
 */
export function instant(iso) {
  return INSTANT.format(new Date(iso));
}

/**
 * @param {string | null} iso
 * @param {string} [otherwise]
 * @returns {HTMLElement | string}
 */
export function time(iso, otherwise = "") {
  return iso ? h("time", { dateTime: iso }, instant(iso)) : otherwise;
}

/**
 * @param {Date} date
 * @returns {[string, string]} Its day and its time of day here, as inputs have them.
 */
export function localParts(date) {
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  return [shifted.slice(0, 10), shifted.slice(11, 16)];
}

/**
 * @param {string} letters
 * @returns {string}
 */
export function country(letters) {
  return /^[A-Z]{2}$/.test(letters) ? (REGIONS.of(letters) ?? letters) : letters;
}

/**
 * Decodes a URL for reading, unless that would bring out characters which can hide or reorder it.
 * @param {string} url
 * @returns {string}
 */
export function readable(url) {
  try {
    const decoded = decodeURI(url);
    return /[\p{Cc}\p{Cf}\s]/u.test(decoded) ? url : decoded;
  } catch {
    return url;
  }
}

/**
 * @param {string} text
 * @returns {string}
 */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
}
