// Sets of links that are kept equal to a file: their history, going back, and syncing one.
import { button, toast } from "../core/actions.js";
import { call, get, pathOf } from "../core/api.js";
import { domainLabel, domains } from "../core/choices.js";
import { ask } from "../core/dialog.js";
import { badge, box, card, faint, fill, h, heading, notice, table } from "../core/dom.js";
import { checkbox, file, text } from "../core/fields.js";
import { form } from "../core/form.js";
import { number, time } from "../core/format.js";
import { Mistake, plainly } from "../core/messages.js";
import { panel } from "../core/panel.js";
import { canEdit, user } from "../core/session.js";
import {
  changesTable,
  contentOf,
  counts,
  outdatedByChanges,
  refusalsTable,
  rereading,
} from "../files/outcome.js";
import { domainField, parametersOf, readingFields } from "../files/reading.js";

/** @typedef {import("../core/api.js").Item} Item */

/**
 * @param {Item} result
 * @param {boolean} isDone
 * @returns {import("../core/dom.js").Child[]}
 */
function report({ added, changed, removed, unchanged, changes, refused, held_back }, isDone) {
  return [
    held_back && notice("bad", h("p", {}, plainly(held_back))),
    counts({ added, changed, removed, unchanged }, isDone && !held_back),
    ...changesTable(changes),
    ...refusalsTable(refused),
  ];
}

/**
 * @param {Item} set
 * @param {() => Promise<void>} reload
 * @returns {HTMLElement}
 */
function setCard({ name, versions }, reload) {
  const path = `${pathOf("sets", name)}/rollback`;
  const rollBack = async () => {
    const send = async () => {
      const { held_back } = await call("POST", path);
      if (held_back) throw new Mistake("", plainly(held_back));
    };
    const forecast = report(await call("POST", path, { query: { dry_run: true } }), false);
    if (
      !(await ask(
        `Take ${name} back to version ${versions.at(-2).version}?`,
        { action: "Go back", isDangerous: true, send },
        ...forecast,
      ))
    ) {
      return;
    }
    toast(`${name} has its earlier links again.`);
    await reload();
  };
  const rows = [...versions]
    .reverse()
    .map((it, at) => [
      box("row", it.version, at === 0 && badge("in use", "good")),
      time(it.synced_at),
      number(it.links),
    ]);
  return card(
    name,
    table(["Version", "Synced", "Links"], rows, ""),
    canEdit() && versions.length > 1 && box("row", button("Roll back", rollBack, { about: name })),
  );
}

/**
 * @param {() => Promise<void>} reload
 * @returns {Promise<HTMLElement>}
 */
async function syncCard(reload) {
  const outcome = box("stack");
  /** @type {import("../core/form.js").Settings["send"]} */
  const preview = async ({ values: { name, file: chosen, ...values } }) => {
    const began = changes();
    fill(outcome);
    const body = await contentOf(chosen);
    const sync = (/** @type {boolean} */ dry_run) =>
      call("PUT", pathOf("sets", name), { query: { ...parametersOf(values), dry_run }, body });
    const result = await sync(true);
    if (changes() !== began) return faint("You have changed a choice meanwhile. Preview it again.");
    const store = async () => {
      const done = await sync(false);
      fill(
        outcome,
        h("h3", {}, done.held_back ? "Nothing was changed" : "Synced"),
        ...report(done, true),
      );
      await reload();
    };
    fill(
      outcome,
      h("h3", {}, "Preview: nothing is changed yet"),
      !result.held_back && box("row", button("Sync now", store, { className: "primary" })),
      ...report(result, false),
    );
    return null;
  };
  // No domain comes first, or a file that has been synced without one would move all its links.
  const usable = (await domains()).map(
    ({ name }) => /** @type {[string, string]} */ ([name, domainLabel(name)]),
  );
  const picking = form(
    { action: "Preview", draft: "sync", keepsValues: true, send: preview },
    box(
      "line",
      text("name", "The set's name", { required: true, placeholder: "old-site" }),
      rereading(file("file", "Link file", { required: true })),
      domainField(usable),
    ),
    readingFields(),
    checkbox("allow_removal", "Allow large removals"),
    checkbox("skip_bad", "Pass over refused rows"),
    checkbox("adopt", "Take over links that are in the way"),
  );
  const changes = outdatedByChanges(picking, outcome);
  return card("Sync a file", picking, outcome);
}

/** @returns {Promise<import("../main.js").Page>} */
export async function syncsPage() {
  const list = panel(async () => {
    const { sets } = await get("sets");
    return sets.length > 0
      ? sets.map((/** @type {Item} */ set) => setCard(set, list.load))
      : [card("", faint("Nothing has been synced yet."))];
  });
  const purpose = `A sync makes a named set of links equal to a file, so a row that leaves the file is removed. These are the sets of ${user.owner}.`;
  return {
    content: [heading("Syncs", purpose), list.element, canEdit() && (await syncCard(list.load))],
    load: list.load,
  };
}
