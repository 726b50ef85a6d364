// API keys, and the people who are signed in through the organization's provider.
import { button, copyButton } from "../core/actions.js";
import { call, get, pathOf } from "../core/api.js";
import { ownerNames } from "../core/choices.js";
import { ask, confirmed } from "../core/dialog.js";
import { badge, box, card, code, faint, h, heading, notice, section, table } from "../core/dom.js";
import { choice, count, list, moment, text } from "../core/fields.js";
import { form } from "../core/form.js";
import { instant, number, time } from "../core/format.js";
import { Mistake } from "../core/messages.js";
import { panel } from "../core/panel.js";
import { user } from "../core/session.js";

/** @typedef {import("../core/api.js").Item} Item */

/** @type {[string, string][]} */
const ROLES = [
  ["editor", "Editor: makes and changes its owner's links"],
  ["reader", "Reader: sees its owner's links and clicks"],
  ["admin", "Admin: does anything, for every owner"],
  ["engine", "Engine: lets an engine follow this server"],
];
/** No owner's name has a control character. */
const NEW_OWNER = "\u0001";

const limitFields = () => [
  count("rate_limit", "Requests a minute", {
    hint: "Empty is the server's default, and 0 is no limit.",
  }),
  list("domains", "Only these domains", {
    hint: "With commas between them. Empty is all of its owner's.",
  }),
  moment("expires_at", "Expires", { isEnd: true }),
];

/**
 * @param {Item} key
 * @param {() => Promise<void>} reload
 * @returns {import("../core/dom.js").Child[]}
 */
function keyRow(key, reload) {
  const path = pathOf("keys", key.id);
  const about = `${key.name} ${key.id}`;
  /** @type {import("../core/form.js").Settings["send"]} */
  const save = async ({ changed }) => void (await call("PATCH", path, { body: changed }));
  const limit = () =>
    ask(`Limits of ${key.name}`, { action: "Save", values: key, send: save }, ...limitFields());
  const consequence = "Whatever uses it stops working at once. This cannot be undone.";
  const revoke = () =>
    confirmed(`Revoke ${key.name} (${key.id})?`, consequence, "Revoke it", () =>
      call("DELETE", path),
    );
  const limits = [
    key.rate_limit !== null &&
      (key.rate_limit === 0 ? "any rate" : `${number(key.rate_limit)} a minute`),
    key.domains && `only ${key.domains.join(", ")}`,
    key.expires_at &&
      `${new Date(key.expires_at) < new Date() ? "expired" : "until"} ${instant(key.expires_at)}`,
  ];
  const buttons = [
    button("Limits", async () => (await limit()) && reload(), { about }),
    button("Revoke", async () => (await revoke()) && reload(), { about, className: "danger" }),
  ];
  const state =
    (key.revoked_at && badge("revoked")) || (key.id === user.id && badge("yours, in use", "good"));
  return [
    box("", key.name, faint(code(key.id))),
    ["admin", "engine"].includes(key.role) ? key.role : `${key.role} of ${key.owner}`,
    time(key.created_at),
    limits.filter(Boolean).join("; "),
    state || box("row", ...buttons),
  ];
}

/** @returns {import("../core/panel.js").Panel} */
function peoplePanel() {
  const shown = panel(async () => {
    const row = (/** @type {Item} */ { id, person, role, owner, sessions }) => {
      const consequence = "They can sign in again, with the groups that they have then.";
      const act = () => call("DELETE", `${pathOf("people", id)}/sessions`);
      const signOut = async () =>
        (await confirmed(`Sign ${person.name} out?`, consequence, "Sign them out", act)) &&
        shown.load();
      return [
        person.name,
        role ? `${role} of ${owner}` : "None any more",
        sessions,
        button("Sign out", signOut, { about: person.name }),
      ];
    };
    return [
      table(
        ["Person", "Role", "Browsers", ""],
        (await get("people")).people.map(row),
        "Nobody is signed in through an identity provider.",
      ),
    ];
  });
  return shown;
}

/** @returns {Promise<import("../main.js").Page>} */
export async function keysPage() {
  const keys = panel(async () => {
    const all = (await get("keys")).keys.sort(
      (/** @type {Item} */ a, /** @type {Item} */ b) =>
        Number(Boolean(a.revoked_at)) - Number(Boolean(b.revoked_at)),
    );
    return [
      table(
        ["Key", "Role", "Made", "Limits", ""],
        all.map((/** @type {Item} */ key) => keyRow(key, keys.load)),
        "There are no keys.",
      ),
    ];
  });
  const people = peoplePanel();
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values }) => {
    const isNew = values.owner === NEW_OWNER;
    if (isNew && (await ownerNames()).includes(values.name)) {
      throw new Mistake(
        "owner",
        `There is an owner named ${values.name} already. Choose it here to share its links, or give the key another name.`,
      );
    }
    const made = await call("POST", "keys", {
      body: { ...values, owner: isNew ? values.name : values.owner },
    });
    await keys.load();
    return notice(
      "good",
      h("p", {}, `The key for ${made.owner} is shown only this once: `, code(made.key)),
      copyButton(made.key),
    );
  };
  const owners = (await ownerNames()).map((name) => /** @type {[string, string]} */ ([name, name]));
  const making = form(
    { action: "Make a key", draft: "new key", send },
    box(
      "line",
      text("name", "Name", { required: true, hint: "Say who or what will use it." }),
      choice("role", "Role", ROLES),
      choice("owner", "Owner", [[NEW_OWNER, "A new one, named like the key"], ...owners], {
        hint: "All keys of one owner share its links.",
      }),
    ),
    section("Limits", false, box("line", ...limitFields())),
  );
  return {
    content: [
      heading("Keys and people", ""),
      card("Make a key", making),
      card("Keys", keys.element),
      card("People", people.element),
    ],
    load: () => Promise.all([keys.load(), people.load()]),
  };
}
