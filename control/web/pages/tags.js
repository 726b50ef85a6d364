// The tags in use, and renaming or removing one on all its links.
import { button } from "../core/actions.js";
import { href, pick } from "../core/address.js";
import { call, pathOf } from "../core/api.js";
import { ownerNames, tags } from "../core/choices.js";
import { ask, confirmed } from "../core/dialog.js";
import { anchor, box, card, faint, heading, table } from "../core/dom.js";
import { text } from "../core/fields.js";
import { Filters } from "../core/filters.js";
import { counted, number } from "../core/format.js";
import { panel } from "../core/panel.js";
import { canEdit, isAdmin } from "../core/session.js";
import { announce } from "../links/bulk.js";

const SHOWN_MAX = 200;

/**
 * @param {{name: string, links: number}} tag
 * @param {() => Promise<void>} reload
 * @returns {HTMLElement[]}
 */
function buttons({ name, links }, reload) {
  /** @type {import("../core/api.js").Item} */
  let result = {};
  const send = async (/** @type {string} */ method, /** @type {object | undefined} */ body) =>
    void (result = await call(method, pathOf("tags", name), { query: pick(["owner"]), body }));
  const finish = async (/** @type {Promise<boolean>} */ asked) => {
    if (!(await asked)) return;
    announce(result, "changed");
    await reload();
  };
  const rename = () =>
    ask(
      `Rename ${name}`,
      { action: "Rename it", values: { name }, send: ({ values }) => send("PATCH", values) },
      text("name", "New name", {
        required: true,
        hint: "If there is such a tag already, the two become one.",
      }),
    );
  const remove = () =>
    confirmed(
      `Remove the tag ${name}?`,
      `It is taken off ${counted(links, "link")}, which stay.`,
      "Remove it",
      () => send("DELETE", undefined),
    );
  return [
    button("Rename", () => finish(rename()), { about: name }),
    button("Remove", () => finish(remove()), { about: name, className: "danger" }),
  ];
}

/** @returns {import("../main.js").Page} */
export function tagsPage() {
  const list = panel(async () => {
    const { q = "", owner } = pick(["q", "owner"]);
    const all = (await tags({ owner }))
      .filter(({ name }) => name.toLowerCase().includes(q.toLowerCase()))
      .sort((a, b) => b.links - a.links);
    const rows = all.slice(0, SHOWN_MAX).map((tag) => [
      anchor(href("", { tag: tag.name, owner }), tag.name),
      number(tag.links),
      box(
        "row",
        Object.assign(anchor(href("overview", { tag: tag.name, owner }), "Clicks", "button"), {
          ariaLabel: `Clicks of ${tag.name}`,
        }),
        ...(canEdit() ? buttons(tag, list.load) : []),
      ),
    ]);
    return [
      table(
        ["Tag", "Links", ""],
        rows,
        q
          ? "No tag matches."
          : "No link has a tag yet. A link gets its tags on its page, and many get them from the list.",
      ),
      all.length > SHOWN_MAX &&
        faint(
          `These are the ${SHOWN_MAX} most used of ${number(all.length)}. Search for the others.`,
        ),
    ];
  });
  const filters = new Filters(list.load);
  const controls = box(
    "line filters",
    filters.typed("q", "Search", { type: "search" }),
    isAdmin() && filters.typed("owner", "Owner", { placeholder: "Any" }, ownerNames),
  );
  return {
    content: [heading("Tags", ""), card("", controls, list.element)],
    load() {
      filters.show();
      return list.load();
    },
  };
}
