// Owners: the customers or teams whose links are kept apart.
import { button, toast } from "../core/actions.js";
import { href } from "../core/address.js";
import { call, get, pathOf } from "../core/api.js";
import { ask, openDialog } from "../core/dialog.js";
import { anchor, box, card, faint, figures, h, heading } from "../core/dom.js";
import { count, text } from "../core/fields.js";
import { form } from "../core/form.js";
import { TIME_ZONE, counted, localParts, number, time } from "../core/format.js";
import { Mistake } from "../core/messages.js";
import { pagedTable } from "../core/paged.js";
import { panel } from "../core/panel.js";
import { user } from "../core/session.js";

/** @typedef {import("../core/api.js").Item} Item */

/** It is made with the store, and cannot be deleted. */
const FIRST_OWNER = "admin";

const quotaFields = () => [
  count("max_links", "Most links", { placeholder: "No limit" }),
  count("max_rules", "Most rules", { placeholder: "1000" }),
  count("max_webhooks", "Most webhooks", { placeholder: "10" }),
];

/**
 * @param {string} name
 * @returns {void}
 */
function showUsage(name) {
  const usage = panel(async () => {
    const from = `${localParts(new Date())[0].slice(0, 8)}01`;
    const { new_links, clicks, bot_clicks, domains } = await get(pathOf("owners", name), {
      from,
      tz: TIME_ZONE,
    });
    return [
      figures({ "New links": number(new_links), Clicks: number(clicks), Bots: number(bot_clicks) }),
      faint("Links that have been deleted since count too."),
      h(
        "p",
        {},
        domains.length > 0 ? `Its domains: ${domains.join(", ")}` : "It has no domain of its own.",
      ),
    ];
  });
  const dialog = openDialog(
    `${name} in this month`,
    box(
      "stack",
      usage.element,
      box(
        "row",
        button("Close", () => dialog.close()),
      ),
    ),
  );
  usage.load();
}

/**
 * @param {Item} owner
 * @param {() => Promise<void>} reload
 * @returns {HTMLElement}
 */
function buttons(owner, reload) {
  const { name, links } = owner;
  const path = pathOf("owners", name);
  /** @type {import("../core/form.js").Settings["send"]} */
  const save = async ({ changed }) => void (await call("PATCH", path, { body: changed }));
  const limit = () =>
    ask(`Limits of ${name}`, { action: "Save", values: owner, send: save }, ...quotaFields());
  /** @type {import("../core/form.js").Settings["send"]} */
  const erase = async ({ values }) => {
    if (values.confirmation !== name) throw new Mistake("confirmation", "That is not its name.");
    await call("DELETE", path);
    toast(`${name} is deleted.`);
  };
  const remove = () =>
    ask(
      `Delete ${name}?`,
      { action: "Delete it", isDangerous: true, send: erase },
      h(
        "p",
        {},
        `Its ${counted(links, "link")} and their clicks are erased, its keys revoked and its domains removed. This cannot be undone.`,
      ),
      text("confirmation", "Type its name to go on", { required: true }),
    );
  return box(
    "row",
    Object.assign(anchor(href("overview", { owner: name }), "Clicks", "button"), {
      ariaLabel: `Clicks of ${name}`,
    }),
    button("Usage", () => showUsage(name), { about: name }),
    button("Limits", async () => (await limit()) && reload(), { about: name }),
    ![FIRST_OWNER, user.owner].includes(name) &&
      button("Delete", async () => (await remove()) && reload(), {
        about: name,
        className: "danger",
      }),
  );
}

/** @returns {import("../main.js").Page} */
export function ownersPage() {
  /** @type {import("../core/panel.js").Panel} */
  const list = pagedTable({
    path: "owners",
    member: "owners",
    columns: ["Owner", "Links", "Since", ""],
    row: (owner) => [
      anchor(href("", { owner: owner.name }), owner.name),
      owner.max_links === null
        ? number(owner.links)
        : `${number(owner.links)} of ${number(owner.max_links)}`,
      time(owner.created_at),
      buttons(owner, list.load),
    ],
    empty: "There are no owners yet.",
  });
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values }) => {
    await call("POST", "owners", { body: values });
    toast(`${values.name} is added. It needs a key, or people who sign in.`);
    await list.load();
  };
  const adding = form(
    { action: "Add", draft: "new owner", isOneLine: true, send },
    text("name", "Name", { required: true, hint: "It cannot be changed later." }),
    ...quotaFields(),
  );
  const purpose =
    "An owner is a customer or a team. Its keys and people see its links, and no other owner's.";
  return {
    content: [heading("Owners", purpose), card("Add an owner", adding), card("", list.element)],
    load: list.load,
  };
}
