// The choices of how a link file is read, for an import and for a sync.
import { ANY_HOST } from "../core/choices.js";
import { box, faint, section } from "../core/dom.js";
import { checkbox, choice, text } from "../core/fields.js";
import { STATUSES } from "../links/routes.js";

/** @typedef {import("../core/api.js").Item} Item */

/** @type {Record<string, string>} */
export const FORMATS = {
  csv: "CSV",
  tsv: "Tab-separated text",
  xlsx: "Excel workbook",
  json: "JSON",
  jsonl: "JSON Lines",
  cloudflare: "Cloudflare's bulk redirects",
  yourls: "YOURLS's CSV",
  "yourls-sql": "YOURLS's SQL dump",
  netlify: "Netlify's _redirects",
  "netlify-toml": "netlify.toml",
  nginx: "nginx configuration",
  map: "A map of nginx, HAProxy or Apache",
  apache: "Apache's Redirect lines",
  htaccess: ".htaccess",
  httpd: "Apache configuration",
  caddy: "Caddyfile",
  iis: "IIS's web.config",
  vercel: "vercel.json",
  next: "Next.js's redirects",
  firebase: "firebase.json",
  wordpress: "WordPress's Redirection",
};
const COLUMNS = {
  source: "Old path or code",
  destination: "Destination",
  title: "Title",
  tags: "Tags",
};

/**
 * @param {[string, string][]} choices The first is chosen.
 * @returns {HTMLElement | false} It is left out where there is no domain to choose.
 */
export function domainField(choices) {
  return (
    choices.some(([name]) => name !== ANY_HOST) &&
    choice("domain", "Domain of rows that name none", choices)
  );
}

/** @returns {HTMLElement} */
export function readingFields() {
  return section(
    "How it is read",
    false,
    box(
      "line",
      choice("format", "Format", [["", "Detect it"], ...Object.entries(FORMATS)]),
      choice("match", "Matching", [
        ["", "Exact paths"],
        ["pattern", "Patterns with * and :name"],
        ["prefix", "Paths that start so"],
      ]),
      choice("date_order", "Date order", [
        ["", "Refuse unclear dates"],
        ["dmy", "Day first"],
        ["mdy", "Month first"],
      ]),
      choice("redirect_status", "Status of rows that give none", [
        ["", "301 for paths, 302 for codes"],
        ...STATUSES,
      ]),
    ),
    faint("Where columns are not recognized, give their names or numbers."),
    box("line", ...Object.entries(COLUMNS).map(([field, label]) => text(`column ${field}`, label))),
    checkbox("any_host", "Drop the host from every source"),
    checkbox("ignore_case", "Match in any letter case"),
    checkbox("forward_query", "Pass a visitor's query on"),
  );
}

/**
 * @param {Item} values
 * @returns {Item} The same as the API's parameters.
 */
export function parametersOf({ domain, ...values }) {
  const plain = Object.entries(values).filter(([name]) => !name.startsWith("column "));
  const columns = Object.keys(COLUMNS).flatMap((field) =>
    values[`column ${field}`] ? `${field}=${values[`column ${field}`]}` : [],
  );
  return {
    ...Object.fromEntries(plain),
    domain: domain === ANY_HOST ? null : domain,
    columns: columns.join(","),
  };
}
