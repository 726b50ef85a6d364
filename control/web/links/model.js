// A link as the API shows it, and how it is named and described.
import { href } from "../core/address.js";
import { pathOf } from "../core/api.js";
import { anchor, badge, h, notice } from "../core/dom.js";
import { counted, number, readable } from "../core/format.js";

/** @typedef {import("../core/api.js").Item} Link The OpenAPI document's `Link`. */

/** @type {Record<string, "good" | "warning" | "bad" | "">} */
const TONES = { active: "good", scheduled: "warning", blocked: "bad" };

/**
 * @param {Link} link
 * @returns {Record<string, any>} What names it in the API and in a page's address.
 */
export function identity({ short_code, domain, query, pattern, regex }) {
  return Object.fromEntries(
    Object.entries({ code: short_code, domain, query, pattern, regex }).filter(
      ([, value]) => value,
    ),
  );
}

/**
 * @param {Record<string, any>} named A link's identity.
 * @param {string} [below]
 * @returns {{path: string, query: Record<string, any>}}
 */
export function endpoint({ code, ...query }, below = "") {
  return { path: pathOf("links", code) + below, query };
}

/** @type {(link: Link) => boolean} */
export const isRule = (link) => link.pattern || link.regex;

/**
 * @param {Link} link
 * @returns {[string, string]} Its host, and the rest of what visitors ask for.
 */
function parts(link) {
  if (isRule(link)) {
    return [
      link.domain ?? "",
      link.regex ? link.short_code : `/${link.short_code.replace(/^\//, "")}`,
    ];
  }
  const [, host, rest] = /^\w+:\/\/([^/]*)(.*)$/s.exec(link.short_url) ?? [];
  return [host, readable(rest)];
}

/**
 * @param {Link} link
 * @returns {string}
 */
export function source(link) {
  return parts(link)
    .join(link.regex ? " " : "")
    .trim();
}

/**
 * Where there is too little room, the host is cut and the code is not.
 * @param {Link} link
 * @returns {HTMLElement}
 */
export function linkAnchor(link) {
  const [host, rest] = parts(link);
  const element = anchor(
    href("link", identity(link)),
    h("span", { className: "host" }, host),
    "source",
  );
  element.append(h("span", { className: link.regex ? "code expression" : "code" }, rest));
  return element;
}

/**
 * @param {Link} link
 * @returns {string[]} Everywhere that it can send a visitor.
 */
export function destinations(link) {
  const routed = link.routes.flatMap((/** @type {Link} */ route) => [
    route,
    ...(route.split ?? []),
  ]);
  return [
    ...new Set(
      [link, ...routed]
        .map((choice) => choice.long_url)
        .concat(link.expired_url)
        .filter(Boolean),
    ),
  ];
}

/**
 * @param {Link} link
 * @returns {string}
 */
export function destinationText(link) {
  if (link.script) return "Follows a rule from a server's configuration";
  if (link.long_url) return readable(link.long_url);
  return link.routes.length > 0
    ? "Leads only where its routes do"
    : `Answers ${link.redirect_status}, and leads nowhere`;
}

/**
 * @param {Link} link
 * @returns {HTMLElement}
 */
export function statusBadge(link) {
  if (link.taken_down_host) return badge("taken down", "bad");
  if (link.status === "active" && [410, 451].includes(link.redirect_status)) return badge("gone");
  return badge(link.status, TONES[link.status] ?? "");
}

/**
 * @param {Link} link
 * @returns {HTMLElement[]} What sets it apart from a plain link.
 */
export function traits(link) {
  const all = [
    link.pattern && "pattern rule",
    link.regex && "regex rule",
    link.routes.length > 0 && counted(link.routes.length, "route"),
    link.max_clicks !== null &&
      `${number(link.spent_clicks)} of ${counted(link.max_clicks, "click")} used`,
    link.has_password && "password",
    link.confirm && "asks first",
    link.set && `synced: ${link.set}`,
  ];
  return all.flatMap((trait) => (trait ? badge(trait) : []));
}

/**
 * @param {Link} link
 * @returns {HTMLElement[]}
 */
export function tagAnchors(link) {
  return link.tags.map((/** @type {string} */ tag) => anchor(href("", { tag }), tag, "badge tag"));
}

/**
 * @param {Link} link
 * @returns {string | false} What it does otherwise than it seems to.
 */
function caution(link) {
  if (!isRule(link)) {
    const looksLikePattern = /\*|(^|\/):\w/.test(link.short_code);
    return (
      looksLikePattern &&
      "It answers only this very path, in which * and : mean nothing. To redirect many paths, make a pattern rule."
    );
  }
  if (!link.pattern) return false;
  const known = [
    ...(link.short_code.match(/:\w+/g) ?? []),
    ...(link.short_code.includes("*") ? [":splat"] : []),
  ];
  const unknown = destinations(link)
    .flatMap((url) => url.match(/(?<=[/=])(:[A-Za-z]\w*|\*)/g) ?? [])
    .find((name) => !known.includes(name));
  const usable = known.length > 0 ? ` What it has matched is in ${known.join(", ")}.` : "";
  return (
    Boolean(unknown) &&
    `Visitors are sent to an address with a literal ${unknown}, because the pattern has no such part.${usable}`
  );
}

/**
 * @param {Link} link
 * @returns {HTMLElement | false}
 */
export function cautionNotice(link) {
  const text = caution(link);
  return text !== false && notice("warning", h("p", {}, text));
}
