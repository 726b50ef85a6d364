// Importing a file: how it is read is shown first, and nothing is stored until that is accepted.
import { button } from "../core/actions.js";
import { href } from "../core/address.js";
import { call } from "../core/api.js";
import { ANY_HOST, domains, ownerNames } from "../core/choices.js";
import { anchor, box, card, faint, figures, fill, h, heading, notice, section, table } from "../core/dom.js";
import { checkbox, choice, file, text } from "../core/fields.js";
import { form } from "../core/form.js";
import { number } from "../core/format.js";
import { plainly } from "../core/messages.js";
import { isAdmin } from "../core/session.js";
import { changesTable, contentOf, outdatedByChanges, refusalsTable, rereading } from "../files/outcome.js";
import { STATUSES } from "../links/routes.js";

/** @typedef {import("../core/api.js").Item} Item */

/** @type {Record<string, string>} */
const FORMATS = {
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
const COLUMNS = { source: "Old path or code", destination: "Destination", title: "Title", tags: "Tags" };

/**
 * @param {Item} result
 * @returns {import("../core/dom.js").Child[]}
 */
function report({ added, changed, unchanged, refused, changes, format, columns, notes }) {
  const read = columns.map((/** @type {Item} */ { name, field }) => [name, field ?? "not read"]);
  return [
    figures({ Added: number(added), Changed: number(changed), Unchanged: number(unchanged), Refused: number(refused.length) }),
    h("p", {}, "It is read as: ", h("strong", {}, FORMATS[format] ?? format)),
    notes.length > 0 && notice("warning", h("ul", {}, ...notes.map((/** @type {string} */ note) => h("li", {}, plainly(note))))),
    read.length > 0 && table(["Column", "Is read as"], read, ""),
    ...changesTable(changes),
    ...refusalsTable(refused),
  ];
}

/**
 * @param {Item} values
 * @returns {Item} The API's parameters.
 */
function optionsOf(values) {
  const isOption = (/** @type {[string, unknown]} */ [name]) => !["file", "owner"].includes(name) && !name.startsWith("column ");
  const columns = Object.keys(COLUMNS).flatMap((field) => (values[`column ${field}`] ? `${field}=${values[`column ${field}`]}` : []));
  return { ...Object.fromEntries(Object.entries(values).filter(isOption)), columns: columns.join(",") };
}

/** @returns {Promise<HTMLElement[]>} */
async function choices() {
  const named = (await domains()).filter(({ name }) => name !== ANY_HOST).map(({ name }) => /** @type {[string, string]} */ ([name, name]));
  return [
    box("line",
      rereading(file("file", "Link file", { required: true })),
      choice("on_conflict", "Where a code has a link already", [["keep", "Keep the existing link"], ["replace", "Replace the existing link"]])),
    section("How it is read", false,
      box("line",
        choice("format", "Format", [["", "Detect it"], ...Object.entries(FORMATS)]),
        choice("match", "Matching", [["", "Exact paths"], ["pattern", "Patterns with * and :name"], ["prefix", "Paths that start so"]]),
        choice("date_order", "Date order", [["", "Refuse unclear dates"], ["dmy", "Day first"], ["mdy", "Month first"]])),
      box("line",
        choice("domain", "Domain of rows that name none", [["", "None"], ...named]),
        choice("redirect_status", "Status of rows that give none", [["", "301 for paths, 302 for codes"], ...STATUSES]),
        isAdmin() && text("owner", "Import for the owner", { suggestions: ownerNames() })),
      faint("Where columns are not recognized, give their names or numbers."),
      box("line", ...Object.entries(COLUMNS).map(([field, label]) => text(`column ${field}`, label))),
      checkbox("any_host", "Drop the host from every source"),
      checkbox("ignore_case", "Match in any letter case"),
      checkbox("forward_query", "Pass a visitor's query on")),
  ];
}

/** @returns {Promise<import("../main.js").Page>} */
export async function importPage() {
  const outcome = box("stack");
  /** @type {import("../core/form.js").Settings["send"]} */
  const preview = async ({ values }) => {
    const began = changes();
    fill(outcome);
    const [body, query, owner] = [await contentOf(values.file), optionsOf(values), values.owner];
    const result = await call("POST", "import", { query: { ...query, dry_run: true }, body, owner });
    if (changes() !== began) return faint("You have changed a choice meanwhile. Preview it again.");
    const store = async () => {
      const done = await call("POST", "import", { query, body, owner });
      fill(outcome, card("Imported", h("p", {}, anchor(href(""), "Go to the links")), ...report(done)));
    };
    const go = result.added + result.changed > 0 ? button("Import now", store, { className: "primary" }) : faint("There is nothing to import.");
    fill(outcome, card("Preview: nothing is changed yet", box("row", go), ...report(result)));
    return faint("The preview is below.");
  };
  const picking = form({ action: "Preview", draft: "import", keepsValues: true, send: preview }, ...(await choices()));
  const changes = outdatedByChanges(picking, outcome);
  const purpose = "It takes a spreadsheet, another shortener's export or a web server's redirects, of up to 32 MB and 200,000 rows.";
  return { content: [heading("Import", purpose), card("", picking), outcome] };
}
