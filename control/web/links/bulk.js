// Doing one thing to many links.
import { button, toast } from "../core/actions.js";
import { call } from "../core/api.js";
import { ask, confirmed, openDialog } from "../core/dialog.js";
import { box, code, faint, h, table } from "../core/dom.js";
import { list, moment, text } from "../core/fields.js";
import { counted } from "../core/format.js";
import { plainValue, plainly } from "../core/messages.js";

/** @typedef {import("../core/api.js").Item} Item */

/**
 * @typedef {object} Target
 * @property {{links: Item[]} | {where: Item}} which Links by their identities, or all that meet some criteria.
 * @property {() => Promise<unknown>} onChanged
 */

const SHOWN_MAX = 20;

/**
 * @param {Item} result
 * @returns {HTMLElement | false}
 */
function refusals({ refused, failed }) {
  const rows = refused.map((/** @type {Item} */ it) => [code(it.short_code), plainly(it.reason)]);
  return failed > 0 && table([`${counted(failed, "link")} cannot be changed`, "Why"], rows, "");
}

/**
 * @param {Item} result Of a dry run.
 * @returns {import("../core/dom.js").Child[]}
 */
function forecast(result) {
  const rows = result.changes
    .slice(0, SHOWN_MAX)
    .flatMap((/** @type {Item} */ link) =>
      link.fields.map((/** @type {Item} */ field) => [
        code(link.short_code),
        plainValue(field.name, field.from),
        plainValue(field.name, field.to),
      ]),
    );
  const rest =
    result.unchanged > 0 ? ` ${counted(result.unchanged, "other")} will stay as before.` : "";
  return [
    h("p", {}, `${counted(result.changed, "link")} will change.${rest}`),
    rows.length > 0 && table(["Link", "Now", "Afterwards"], rows, ""),
    result.changed > SHOWN_MAX && faint(`These are the first ${SHOWN_MAX}.`),
    refusals(result),
  ];
}

/**
 * @param {Item} result
 * @param {string} verb
 * @returns {void}
 */
export function announce(result, verb) {
  const summary = `${counted(result.changed, "link")} ${verb}.`;
  if (result.failed === 0) return toast(summary);
  const dialog = openDialog(
    summary,
    box(
      "stack",
      refusals(result),
      box(
        "row",
        button("Close", () => dialog.close()),
      ),
    ),
  );
}

/**
 * Asks what is to change, shows what that would do, and then does it.
 * @param {Target} target
 * @param {string} title
 * @param {(values: Item) => Item} change
 * @param {...HTMLElement} fields
 * @returns {Promise<void>}
 */
async function edit({ which, onChanged }, title, change, ...fields) {
  /** @type {Item} */
  let body = {};
  /** @type {Item} */
  let result = {};
  const rehearse = async (/** @type {{values: Item}} */ { values }) => {
    body = { ...which, ...change(values) };
    result = await call("PATCH", "bulk", { body: { ...body, dry_run: true } });
  };
  if (fields.length === 0) await rehearse({ values: {} });
  else if (!(await ask(title, { action: "Preview", send: rehearse }, ...fields))) return;
  const apply = async () => void (result = await call("PATCH", "bulk", { body }));
  if (
    !(await ask(
      title,
      { action: `Change ${counted(result.changed, "link")}`, send: apply },
      ...forecast(result),
    ))
  ) {
    return;
  }
  announce(result, "changed");
  await onChanged();
}

/**
 * @param {Item[]} links
 * @param {() => Promise<unknown>} onChanged
 * @returns {Promise<void>}
 */
async function remove(links, onChanged) {
  /** @type {Item} */
  let result = {};
  const act = async () => (result = await call("POST", "bulk/delete", { body: { links } }));
  const consequence = "Their visitors will be told that they are gone. This cannot be undone.";
  if (
    !(await confirmed(`Delete ${counted(links.length, "link")}?`, consequence, "Delete them", act))
  ) {
    return;
  }
  announce(result, "deleted");
  await onChanged();
}

/**
 * @param {Target} target
 * @returns {(HTMLElement | false)[]}
 */
export function bulkButtons(target) {
  const { which, onChanged } = target;
  const tags = () => list("tags", "Tags", { required: true, hint: "With commas between them." });
  const expiry = () =>
    moment("expires_at", "Expires", { isEnd: true, hint: "Leave it empty for never." });
  const replacement = () => [
    text("find", "Find in destinations", { required: true, hint: "Letter case counts." }),
    text("with", "Replace it with"),
  ];
  return [
    button("Add tags", () =>
      edit(target, "Add tags", (values) => ({ add_tags: values.tags }), tags()),
    ),
    button("Remove tags", () =>
      edit(target, "Remove tags", (values) => ({ remove_tags: values.tags }), tags()),
    ),
    button("Set expiry", () => edit(target, "Set the expiry", (set) => ({ set }), expiry())),
    button("Find and replace", () =>
      edit(
        target,
        "Find and replace",
        (values) => ({ replace: { find: values.find, with: values.with ?? "" } }),
        ...replacement(),
      ),
    ),
    button("Disable", () => edit(target, "Disable", () => ({ set: { is_disabled: true } }))),
    button("Enable", () => edit(target, "Enable", () => ({ set: { is_disabled: false } }))),
    "links" in which &&
      button("Delete", () => remove(which.links, onChanged), { className: "danger" }),
  ];
}
