// The API words its errors for programs. Here they are put into a person's words, beside their field.
import { Problem } from "./api.js";
import { instant, sentence } from "./format.js";

/** A value that the page itself has found wrong. */
export class Mistake extends Error {
  /**
   * @param {string} field
   * @param {string} message
   */
  constructor(field, message) {
    super(message);
    this.field = field;
  }
}

/** @type {[RegExp, string, string?][]} What the API says, the field that it is about, and other words for it. */
const KNOWN = [
  [
    /^the code (".*") is taken/,
    "custom_alias",
    "$1 is taken. Choose another, or leave this empty to get a random one.",
  ],
  [
    /^the code (".*") would shadow/,
    "custom_alias",
    "$1 is too like a link that is not yours. Choose another.",
  ],
  [/^the word (".*") is reserved/, "custom_alias", "$1 is reserved. Choose another."],
  [/^an alias|^the (pattern|expression|regular expression)|^a (rule|pattern)/, "custom_alias"],
  [/^expires_at is in the past/, "expires_at", "That time has passed. Choose a later one."],
  [/^replace_query: it needs/, "replace_query", "This needs the query to be passed on."],
  [
    /is neither http nor https/,
    "long_url",
    "Only web addresses are allowed. Start it with https://.",
  ],
  [/^the destination|would loop|^the link would/, "long_url"],
  [/^a title/, "title"],
  [/^a link has at most \d+ tags/, "tags"],
  [/^a password/, "password"],
  [/^a reason/, "reason"],
  [/^a name or an owner|^a set's name|^there is an owner/, "name"],
  [/is not a (host name|domain)|is no domain/, "domain"],
  [
    /^url is no http or https URL/,
    "url",
    "This takes a web address that starts with https:// or http://.",
  ],
  [/^url |^the URL/, "url"],
  [/^it is not before the link's expiry/, "starts_at", "The start has to be before the expiry."],
  [
    /^the link has been changed meanwhile/,
    "",
    "Somebody has just changed this link. Load the page again.",
  ],
  [/^this needs a key with the/, "", "Your role does not allow this."],
  [
    /^there is no such route/,
    "",
    "This page asks for something that the server does not have. Load it again.",
  ],
];

/** @type {[RegExp, string | ((found: string) => string)][]} For the words within any message. */
const JARGON = [
  [
    /;? (pass |use )?--on-conflict replace[^;]*/,
    ". To change it, choose to replace existing links",
  ],
  [/; pass --allow-removal[^;]*/, ". If that is meant, allow large removals"],
  [/,? or pass --skip-bad[^;]*/, ", or choose to pass over refused rows"],
  [/, unless control's --webhook-allow[^;]*/, ". An admin can allow it"],
  [/\(--format \S+ says otherwise\)/, "(choose another format if it is not)"],
  [/\(--column\)|--column\b/g, "the choice of columns"],
  [/--format\b/g, "the choice of format"],
  [/--date-order( \w+( or (--date-order )?\w+)?)?/g, "the choice of date order"],
  [/--match( \w+)?/g, "the choice of matching"],
  [/--any-host\b/g, "the choice to drop hosts"],
  [/--adopt\b/g, "the choice to take links over"],
  [/\bio: | \(os error \d+\)/g, ""],
  [/; [^;]*--[a-z][^;]*/g, ""],
  [/ ?\([^()]*--[a-z][^()]*\)/g, ""],
  [
    /\b(long_url|custom_alias|max_clicks|expired_url|expires_at|starts_at|max_links|max_rules|max_webhooks|batch_size)\b/g,
    (name) => NAMES[name],
  ],
  [/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g, (iso) => instant(iso)],
];

/** @type {Record<string, string>} */
const NAMES = {
  long_url: "the destination",
  custom_alias: "the alias",
  max_clicks: "the limit of clicks",
  expired_url: "the destination after its end",
  expires_at: "the expiry",
  starts_at: "the start",
  max_links: "limit of links",
  max_rules: "limit of rules",
  max_webhooks: "limit of webhooks",
  batch_size: "the number of events",
};

/** @type {Record<string, string>} What it means for a link to lack a member. */
const UNSET = { expires_at: "never", tags: "no tags", state: "active" };

/**
 * @param {string} detail
 * @returns {string} The same without flags, members' names or times in UTC. What it quotes stays.
 */
export function plainly(detail) {
  /** @type {string[]} */
  const quotes = [];
  let text = detail.replace(
    /"(?:[^"\\]|\\.)*"|\b\w+:\/\/[^\s;,]+/g,
    (quote) => `\uFFFC${quotes.push(quote) - 1}\uFFFC`,
  );
  for (const [jargon, words] of JARGON) {
    text = text.replace(jargon, (found) => (typeof words === "string" ? words : words(found)));
  }
  return sentence(text).replace(/\uFFFC(\d+)\uFFFC/g, (_, at) => quotes[Number(at)]);
}

/**
 * @param {string} member As an export calls it.
 * @param {string | null} value As a preview of changes has it.
 * @returns {string}
 */
export function plainValue(member, value) {
  if (value === null) return UNSET[member] ?? "nothing";
  if (member.endsWith("_at") && !Number.isNaN(Date.parse(value))) return instant(value);
  // A long list is cut, and so is no JSON.
  return member === "tags" && value.endsWith('"]') ? JSON.parse(value).join(", ") : value;
}

/**
 * @param {Problem} problem
 * @returns {string | undefined} For a failure that has nothing to do with what was typed.
 */
function ofTheConnection({ status, message, retryAfterS }) {
  if (status === 429) {
    return `That was too many requests. Try again in ${retryAfterS || 60} seconds.`;
  }
  if (status === 413) return `That is too large. The limit is ${sizeIn(message)}.`;
  if (status === 401) return "That key is not valid. It may be mistyped, revoked or expired.";
  if (message === "") return "The server did not answer. Check your connection, and try again.";
  return undefined;
}

/**
 * @param {string} message
 * @returns {string}
 */
function sizeIn(message) {
  const bytes = Number(/\d+/.exec(message)?.[0] ?? 0);
  if (bytes === 0) return "set by a proxy in front of this server";
  return bytes >= 1 << 20 ? `${bytes >> 20} MB` : `${bytes >> 10} KB`;
}

/**
 * @param {unknown} error
 * @returns {{place: string, text: string}} The place is a field's name, with a path within it, or empty.
 */
export function describe(error) {
  if (error instanceof Mistake) return { place: error.field, text: error.message };
  if (!(error instanceof Problem)) {
    reportError(error);
    return { place: "", text: "The page has met a fault of its own. Load it again." };
  }
  const general = ofTheConnection(error);
  if (general) return { place: "", text: general };
  const whole = error.message.replace(/^the body is not what this route takes: /, "");
  const [, named = "", rest = whole] = /^([a-z_]+(?:\[\d+\]|\.[\w-]+)*): (.*)$/s.exec(whole) ?? [];
  for (const [pattern, field, words] of KNOWN) {
    const found = pattern.exec(whole) ?? pattern.exec(rest);
    if (found) {
      return {
        place: named || field,
        text: words ? words.replace("$1", () => found[1]) : plainly(rest),
      };
    }
  }
  const member = /^[a-z]+_[a-z_]+\b|^(country|client|domains|events)\b/.exec(rest)?.[0];
  return { place: named || member || "", text: plainly(rest) };
}
