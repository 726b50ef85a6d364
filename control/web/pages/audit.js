// The audit trail: who has changed what.
import { href } from "../core/address.js";
import { get } from "../core/api.js";
import { anchor, box, card, code, heading } from "../core/dom.js";
import { time } from "../core/format.js";
import { pagedTable } from "../core/paged.js";
import { isAdmin, user } from "../core/session.js";

/**
 * @param {() => import("../core/address.js").Values} [link] The identity of the only link that it is about.
 * @returns {import("../core/panel.js").Panel}
 */
export function auditTable(link) {
  let keyNames = new Map([[user.id, user.name]]);
  const entries = pagedTable({
    path: "audit",
    query: link,
    member: "entries",
    columns: ["When", "Who", "What", link ? "Where it led afterwards" : "Detail"],
    row: (entry) => [
      time(entry.at),
      entry.person?.name ?? keyNames.get(entry.key_id) ?? code(entry.key_id),
      box(
        "",
        entry.action,
        !link && entry.link && " ",
        !link &&
          entry.link &&
          anchor(href("", { q: entry.link.replace(/^[^/~]*~/, "") }), entry.link),
      ),
      entry.detail,
    ],
    empty: "Nothing has been changed yet.",
  });
  const load = async () => {
    // Without their names, keys are shown by their ids.
    const { keys = [] } = isAdmin() ? await get("keys").catch(() => ({})) : {};
    keyNames = new Map([
      ...keyNames,
      ...keys.map((/** @type {{id: string, name: string}} */ { id, name }) => [
        id,
        `${name} (${id})`,
      ]),
    ]);
    await entries.load();
  };
  return { element: entries.element, load };
}

/** @returns {import("../main.js").Page} */
export function auditPage() {
  const { element, load } = auditTable();
  return {
    content: [heading("Audit trail", "It has every change, the newest first."), card("", element)],
    load,
  };
}
