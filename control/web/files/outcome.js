// What an import or a sync does to the links, row by row.
import { button, csv, download } from "../core/actions.js";
import { box, code, faint, figures, h, table } from "../core/dom.js";
import { number } from "../core/format.js";
import { Mistake, plainValue, plainly } from "../core/messages.js";

/** @typedef {import("../core/api.js").Item} Item */

const FILE_BYTES_MAX = 32 << 20;
const CHANGES_SHOWN_MAX = 20;
const REFUSALS_SHOWN_MAX = 50;

/** @type {Record<string, string>} */
const ACTIONS = { add: "is added", change: "changes", move: "moves", remove: "is removed" };

/**
 * A browser refuses to send a file that has changed since it was chosen, so what is sent is a copy.
 * What is stored is then just what was previewed.
 * @param {File} file
 * @returns {Promise<Blob>}
 */
export async function contentOf(file) {
  if (file.size > FILE_BYTES_MAX) {
    throw new Mistake(
      "file",
      "It has over 32 MB. Compress it, split it, or use the command line, which takes any size.",
    );
  }
  const bytes = await file.arrayBuffer().catch(() => null);
  if (!bytes) {
    throw new Mistake("file", "The file has changed since you chose it. Choose it again.");
  }
  if (bytes.byteLength === 0) throw new Mistake("file", "The file is empty.");
  return new Blob([bytes]);
}

/**
 * Choosing the same file again then counts as a change, so a mended one is read anew.
 * @param {HTMLElement} field
 * @returns {HTMLElement}
 */
export function rereading(field) {
  const control = field.querySelector("input");
  control?.addEventListener("click", () => (control.value = ""));
  return field;
}

/**
 * @param {Record<string, number>} links How many were added, changed and so on.
 * @param {boolean} isDone
 * @returns {HTMLElement}
 */
export function counts(links, isDone) {
  const label = (/** @type {string} */ what) =>
    isDone ? what[0].toUpperCase() + what.slice(1) : `Will be ${what}`;
  return figures(
    Object.fromEntries(Object.entries(links).map(([what, count]) => [label(what), number(count)])),
  );
}

/**
 * @param {Item[]} changes
 * @returns {import("../core/dom.js").Child[]}
 */
export function changesTable(changes) {
  if (changes.length === 0) return [];
  const differences = (/** @type {Item[]} */ fields) =>
    fields.map(({ name, from, to }) =>
      faint(`${name.replaceAll("_", " ")}: ${plainValue(name, from)} → ${plainValue(name, to)}`),
    );
  // What is lost or overwritten matters most.
  const weight = (/** @type {Item} */ { action }) =>
    ["remove", "change", "add", "move"].indexOf(action);
  const shown = [...changes]
    .sort((a, b) => weight(a) - weight(b) || a.line - b.line)
    .slice(0, CHANGES_SHOWN_MAX);
  const rows = shown.map(({ line, source, action, summary, fields }) => [
    line,
    code(source),
    ACTIONS[action],
    box("", summary, ...differences(fields)),
  ]);
  const title = changes.length > shown.length ? `The first ${shown.length} rows` : "The rows";
  return [h("h3", {}, title), table(["Line", "Link", "What happens", "Destination"], rows, "")];
}

/**
 * @param {Item[]} refused
 * @returns {import("../core/dom.js").Child[]}
 */
export function refusalsTable(refused) {
  if (refused.length === 0) return [];
  const sorted = [...refused].sort((a, b) => a.line - b.line);
  const row = (/** @type {Item} */ { line, reason }) => [line, plainly(reason)];
  const save = () =>
    download(csv([["line", "reason"], ...sorted.map(row)]), ["refused rows"], "csv");
  return [
    h(
      "h3",
      {},
      refused.length > REFUSALS_SHOWN_MAX
        ? `The first ${REFUSALS_SHOWN_MAX} of ${number(refused.length)} refused rows`
        : "Refused rows",
    ),
    table(["Line", "Why"], sorted.slice(0, REFUSALS_SHOWN_MAX).map(row), ""),
    box("row", button("Download all refusals", save)),
  ];
}

/**
 * A preview holds only for the choices that it was made with, so any change takes it away.
 * @param {HTMLFormElement} form
 * @param {HTMLElement} preview
 * @returns {() => number} It counts the changes, by which a preview that is under way knows of them.
 */
export function outdatedByChanges(form, preview) {
  let changes = 0;
  const outdate = () => {
    changes++;
    preview.replaceChildren();
  };
  form.addEventListener("input", outdate);
  form.addEventListener(
    "change",
    (event) => event.target instanceof HTMLSelectElement && outdate(),
  );
  return () => changes;
}
