// Importing a file: how it is read is shown first, and nothing is stored until that is accepted.
import { button } from "../core/actions.js";
import { href } from "../core/address.js";
import { call } from "../core/api.js";
import { domainChoices, domains, ownerChoices } from "../core/choices.js";
import { anchor, box, card, faint, fill, h, heading, notice, table } from "../core/dom.js";
import { choice, file } from "../core/fields.js";
import { form } from "../core/form.js";
import { plainly } from "../core/messages.js";
import { isAdmin } from "../core/session.js";
import {
  changesTable,
  contentOf,
  counts,
  outdatedByChanges,
  refusalsTable,
  rereading,
} from "../files/outcome.js";
import { FORMATS, domainField, parametersOf, readingFields } from "../files/reading.js";

/** @typedef {import("../core/api.js").Item} Item */

/**
 * @param {Item} result
 * @param {boolean} isDone
 * @returns {import("../core/dom.js").Child[]}
 */
function report({ added, changed, unchanged, refused, changes, format, columns, notes }, isDone) {
  const read = columns.map((/** @type {Item} */ { name, field }) => [name, field ?? "not read"]);
  return [
    counts({ added, changed, unchanged, refused: refused.length }, isDone),
    h("p", {}, "It is read as: ", h("strong", {}, FORMATS[format] ?? `${format} format`)),
    notes.length > 0 &&
      notice(
        "warning",
        h("ul", {}, ...notes.map((/** @type {string} */ note) => h("li", {}, plainly(note)))),
      ),
    read.length > 0 && table(["Column", "Is read as"], read, ""),
    ...changesTable(changes),
    ...refusalsTable(refused),
  ];
}

/** @returns {Promise<HTMLElement[]>} */
async function choices() {
  return [
    box(
      "line",
      rereading(file("file", "Link file", { required: true })),
      choice("on_conflict", "Where a code has a link already", [
        ["keep", "Keep the existing link"],
        ["replace", "Replace the existing link"],
      ]),
    ),
    box(
      "line",
      domainField(domainChoices(await domains())),
      isAdmin() && choice("owner", "Import for the owner", await ownerChoices("Your own")),
    ),
    readingFields(),
  ];
}

/** @returns {Promise<import("../main.js").Page>} */
export async function importPage() {
  const outcome = box("stack");
  /** @type {import("../core/form.js").Settings["send"]} */
  const preview = async ({ values: { file: chosen, owner, ...values } }) => {
    const began = changes();
    fill(outcome);
    const body = await contentOf(chosen);
    const query = { ...parametersOf(values), file_name: chosen.name };
    const result = await call("POST", "import", {
      query: { ...query, dry_run: true },
      body,
      owner,
    });
    if (changes() !== began) return faint("You have changed a choice meanwhile. Preview it again.");
    const store = async () => {
      const done = await call("POST", "import", { query, body, owner });
      fill(
        outcome,
        card("Imported", h("p", {}, anchor(href(""), "Go to the links")), ...report(done, true)),
      );
    };
    const go =
      result.added + result.changed > 0
        ? button("Import now", store, { className: "primary" })
        : faint("There is nothing to import.");
    fill(
      outcome,
      card("Preview: nothing is changed yet", box("row", go), ...report(result, false)),
    );
    outcome.scrollIntoView({ block: "nearest" });
    return null;
  };
  const picking = form(
    { action: "Preview", draft: "import", keepsValues: true, send: preview },
    ...(await choices()),
  );
  const changes = outdatedByChanges(picking, outcome);
  const purpose =
    "It takes a spreadsheet, another shortener's export or a web server's redirects, of up to 32 MB and 200,000 rows.";
  return { content: [heading("Import", purpose), card("", picking), outcome] };
}
