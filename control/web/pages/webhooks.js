// Webhooks, and one webhook's settings and deliveries.
import { button, copyButton, toast } from "../core/actions.js";
import { current, go, href } from "../core/address.js";
import { call, get, pathOf } from "../core/api.js";
import { confirmed } from "../core/dialog.js";
import { anchor, badge, box, card, code, fill, h, heading, notice, table } from "../core/dom.js";
import { checkbox, count, url } from "../core/fields.js";
import { Form, form } from "../core/form.js";
import { instant, number, time } from "../core/format.js";
import { Mistake, plainly } from "../core/messages.js";
import { keepFresh, panel } from "../core/panel.js";
import { isAdmin } from "../core/session.js";

/** @typedef {import("../core/api.js").Item} Item */

const DELIVERIES_CHECK_MS = 5000;
const EVENTS = {
  "link.created": "A link is made",
  "link.updated": "A link is changed",
  "link.deleted": "A link is deleted",
  "link.clicked": "A link is clicked",
};

/** @returns {HTMLElement[]} */
function fields() {
  return [
    box(
      "line",
      url("url", "Address to call", { required: true }),
      count("batch_size", "Most events in one call", { required: true }),
    ),
    h(
      "fieldset",
      {},
      h("legend", {}, "Call it when"),
      box("row", ...Object.entries(EVENTS).map(([type, label]) => checkbox(type, label))),
    ),
  ];
}

/** @type {(webhook: Item) => Item} */
const valuesOf = (webhook) => ({
  ...webhook,
  ...Object.fromEntries(webhook.events.map((/** @type {string} */ type) => [type, true])),
});

/**
 * @param {Item} values
 * @returns {string[]}
 */
function eventsIn(values) {
  const events = Object.keys(EVENTS).filter((type) => values[type]);
  if (events.length === 0) throw new Mistake("link.created", "Choose at least one of these.");
  return events;
}

/** @type {(secret: string) => HTMLElement} */
const secretNotice = (secret) =>
  notice(
    "good",
    h("p", {}, "Its secret, for checking signatures, is shown only this once: ", code(secret)),
    copyButton(secret),
  );

/**
 * @param {Item} webhook
 * @returns {HTMLElement}
 */
function stateBadge({ is_enabled, failing_since }) {
  if (!is_enabled) return badge("paused");
  return failing_since ? badge("failing", "bad") : badge("on", "good");
}

/** @returns {import("../main.js").Page} */
export function webhooksPage() {
  const list = panel(async () => {
    const row = (/** @type {Item} */ it) => [
      anchor(href("webhook", { id: it.id }), it.url),
      it.owner ?? "Every owner",
      it.events.join(", "),
      stateBadge(it),
    ];
    return [
      table(
        ["Address", "Events of", "Kinds", "State"],
        (await get("webhooks")).webhooks.map(row),
        "There are no webhooks yet.",
      ),
    ];
  });
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values }) => {
    const { secret } = await call("POST", "webhooks", {
      body: { url: values.url, batch_size: values.batch_size, events: eventsIn(values) },
    });
    await list.load();
    return secretNotice(secret);
  };
  const values = valuesOf({ batch_size: 1000, events: Object.keys(EVENTS) });
  const purpose = `A webhook tells another program about ${isAdmin() ? "every owner's" : "your"} links and clicks as they happen.`;
  const adding = form({ action: "Add", draft: "new webhook", values, send }, ...fields());
  return {
    content: [heading("Webhooks", purpose), card("", list.element), card("Add a webhook", adding)],
    load: list.load,
  };
}

/**
 * @param {string} path
 * @returns {import("../core/panel.js").Panel}
 */
function deliveriesPanel(path) {
  const replay =
    (
      /** @type {string} */ question,
      /** @type {string} */ consequence,
      /** @type {string | undefined} */ cursor,
    ) =>
    async () =>
      (await confirmed(question, consequence, "Go ahead", () =>
        call("POST", `${path}/replay`, { body: { cursor } }),
      )) && shown.load();
  const row = (/** @type {Item} */ it) => [
    time(it.at),
    number(it.events),
    it.error
      ? box("", badge("failed", "bad"), " ", plainly(it.error))
      : badge(`delivered: ${it.status}`, "good"),
    `${number(it.duration_ms)} ms`,
    button(
      "Send again",
      replay("Send these events again?", "All later events are sent again too.", it.cursor),
      { about: `from ${it.at}` },
    ),
  ];
  const shown = panel(async () => {
    const [webhook, { deliveries }] = await Promise.all([get(path), get(`${path}/deliveries`)]);
    const change = (/** @type {Item} */ body) => () =>
      call("PATCH", path, { body }).then(shown.load);
    const next = webhook.next_attempt_at
      ? ` The next attempt is at ${instant(webhook.next_attempt_at)}.`
      : "";
    return [
      box(
        "row",
        stateBadge(webhook),
        button(
          webhook.is_enabled ? "Pause" : "Resume",
          change({ is_enabled: !webhook.is_enabled }),
          { key: "switch" },
        ),
        webhook.next_attempt_at && button("Try again now", change({})),
        button(
          "Skip what is waiting",
          replay("Skip the events that are waiting?", "They will not be delivered.", "end"),
        ),
      ),
      webhook.failing_since &&
        notice(
          "bad",
          h(
            "p",
            {},
            `It has failed since ${instant(webhook.failing_since)}. ${plainly(webhook.error)}${next}`,
          ),
        ),
      webhook.missed_at &&
        notice(
          "warning",
          h(
            "p",
            {},
            `On ${instant(webhook.missed_at)}, some events were found to have been dropped before they were delivered.`,
          ),
        ),
      table(
        ["When", "Events", "Outcome", "Took", ""],
        deliveries.map(row),
        "Nothing has been sent to it yet.",
      ),
    ];
  });
  keepFresh(shown, DELIVERIES_CHECK_MS);
  return shown;
}

/** @returns {Promise<import("../main.js").Page>} */
export async function webhookPage() {
  const path = pathOf("webhooks", current().query.get("id") ?? "none");
  const webhook = await get(path);
  const deliveries = deliveriesPanel(path);
  const secret = h("div", { role: "status", className: "outcome" });
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values, changed }) => {
    const events = Object.keys(EVENTS).some((type) => type in changed)
      ? eventsIn(values)
      : undefined;
    editor.startFrom(
      valuesOf(
        await call("PATCH", path, {
          body: { url: changed.url, batch_size: changed.batch_size, events },
        }),
      ),
    );
    return notice("good", h("p", {}, "Saved."));
  };
  const editor = new Form(
    { action: "Save", values: valuesOf(webhook), draft: path, send },
    ...fields(),
  );
  const renew = async () =>
    fill(secret, secretNotice((await call("PATCH", path, { body: { new_secret: true } })).secret));
  const remove = async () => {
    if (
      !(await confirmed(
        "Delete this webhook?",
        "Events that are waiting for it will not be delivered.",
        "Delete it",
        () => call("DELETE", path),
      ))
    ) {
      return;
    }
    toast("The webhook is deleted.");
    go(href("webhooks"));
  };
  const actions = [
    button("New secret", () =>
      confirmed("Make a new secret?", "The old one stops at once.", "Make it", renew),
    ),
    button("Delete", remove, { className: "danger" }),
  ];
  return {
    content: [
      heading("Webhook", webhook.id, ...actions),
      secret,
      card("Settings", editor.element),
      card("Deliveries", deliveries.element),
    ],
    load: deliveries.load,
  };
}
