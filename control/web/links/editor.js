// The fields of a link, for making one and for changing it.
import { button, copyButton } from "../core/actions.js";
import { href } from "../core/address.js";
import { Problem, call, get } from "../core/api.js";
import { ANY_HOST } from "../core/choices.js";
import { anchor, box, code, faint, h, notice, section } from "../core/dom.js";
import {
  checkbox,
  choice,
  count,
  fieldsIn,
  list,
  moment,
  secret,
  text,
  url,
} from "../core/fields.js";
import { Form } from "../core/form.js";
import { number } from "../core/format.js";
import { Mistake } from "../core/messages.js";
import { cautionNotice, endpoint, identity, isRule, source } from "./model.js";
import { STATUSES, routesField } from "./routes.js";
import { carryUtmOver } from "./utm.js";

/** @typedef {import("./model.js").Link} Link */
/** @typedef {import("../core/api.js").Item} Item */

const UTM = {
  source: "Source",
  medium: "Medium",
  campaign: "Campaign",
  term: "Term",
  content: "Content",
};

/** @type {() => HTMLElement[]} */
export const describingFields = () => [
  text("title", "Title", { hint: "Visitors never see it." }),
  list("tags", "Tags", { hint: "With commas between them." }),
];

/**
 * @param {Link} [link] The one that is being changed.
 * @returns {HTMLElement[]} All fields but its destination and its name.
 */
export function detailFields(link) {
  const has = (/** @type {string[]} */ ...members) => members.some((member) => link?.[member]);
  const spent = link?.max_clicks ? ` ${number(link.spent_clicks)} are used.` : "";
  return [
    box("line", ...describingFields()),
    section("Routes and splits", link?.routes.length > 0, routesField()),
    section(
      "Schedule and limit",
      has("starts_at", "expires_at", "expired_url", "max_clicks"),
      box(
        "line",
        moment("starts_at", "Starts", { hint: "Until then it is not found." }),
        moment("expires_at", "Expires", { isEnd: true }),
      ),
      box(
        "line",
        count("max_clicks", "Limit of clicks", { hint: `Use 1 for a one-time link.${spent}` }),
        url("expired_url", "Destination after its end", {
          hint: "For when it has expired or had its last click.",
        }),
      ),
    ),
    section(
      "Password",
      has("has_password", "confirm"),
      secret("password", link?.has_password ? "New password" : "Password", {
        hint: "Visitors have to give it. It is never shown again.",
      }),
      link?.has_password && checkbox("drops_password", "Remove the password"),
      checkbox("confirm", "Ask every visitor before sending them on"),
    ),
    section(
      "UTM fields",
      has("utm"),
      faint("They are added to the destination, and to those of the routes."),
      box("line", ...Object.entries(UTM).map(([name, label]) => text(`utm.${name}`, label))),
    ),
    section(
      "Preview in chats",
      has("preview"),
      box(
        "line",
        text("preview.title", "Headline"),
        text("preview.description", "Description"),
        url("preview.image", "Address of an image"),
      ),
    ),
    section(
      "Status, caching and the query",
      false,
      box(
        "line",
        choice("redirect_status", "Redirect status", STATUSES),
        count("cache_seconds", "Seconds that it may be cached", {
          hint: "An answer that depends on the visitor, as with routes, is never cached.",
        }),
      ),
      checkbox("forward_query", "Pass the visitor's query on to the destination"),
      checkbox("replace_query", "Let it replace the destination's parameters of the same name"),
    ),
  ];
}

/**
 * @param {Link} link
 * @returns {Item} As the fields have it.
 */
function valuesOf(link) {
  const within = (/** @type {string} */ member) =>
    Object.entries(link[member] ?? {}).map(([name, value]) => [`${member}.${name}`, value]);
  return { ...link, ...Object.fromEntries([...within("utm"), ...within("preview")]) };
}

/**
 * @param {import("../core/form.js").Submission} submission
 * @returns {Item} What has changed, as the API takes it.
 */
function bodyOf({ values, changed }) {
  const within = (/** @type {Item} */ all, /** @type {string} */ member) =>
    Object.entries(all)
      .filter(([name]) => name.startsWith(`${member}.`))
      .map(([name, value]) => [name.split(".")[1], value]);
  const { drops_password, ...body } = Object.fromEntries(
    Object.entries(changed).filter(([name]) => !name.includes(".")),
  );
  if (drops_password && body.password) {
    throw new Mistake("password", "Give a new password or remove the old one, but not both.");
  }
  if (drops_password) body.password = null;
  if (body.redirect_status) body.redirect_status = Number(body.redirect_status);
  if (within(changed, "utm").length > 0) body.utm = Object.fromEntries(within(changed, "utm"));
  if (within(changed, "preview").length > 0) {
    const given = within(values, "preview").filter(([, value]) => value);
    body.preview = given.length > 0 ? Object.fromEntries(given) : null;
  }
  return body;
}

/**
 * If its answer is lost, the same submission gives the same link.
 * @param {import("../core/form.js").Submission} submission
 * @param {Item} [more]
 * @returns {Promise<Link>}
 */
export function create(submission, more = {}) {
  const { domain } = submission.values;
  const body = { ...bodyOf(submission), ...more, domain: domain === ANY_HOST ? null : domain };
  return call("POST", "links", { body, headers: { "Idempotency-Key": submission.attempt } });
}

/**
 * @param {Link} link
 * @returns {HTMLElement}
 */
export function madeNotice(link) {
  const shown = isRule(link)
    ? [code(source(link))]
    : [code(link.short_url), copyButton(link.short_url)];
  return box(
    "stack",
    notice("good", ...shown, anchor(href("link", identity(link)), "Open its page")),
    cautionNotice(link),
  );
}

/**
 * @param {Link} link
 * @returns {HTMLElement[]}
 */
function editedFields(link) {
  const none = link.script
    ? "It follows its file. To change it, change the file and import it again."
    : "It has none. Give one only if it is to redirect everybody.";
  return [
    url("long_url", "Destination", { hint: link.long_url ? "" : none }),
    ...detailFields(link),
  ];
}

/**
 * @param {Link} link
 * @returns {HTMLElement} Its fields, for somebody who may not change them.
 */
export function settingsView(link) {
  const view = h("fieldset", { className: "stack", disabled: true }, ...editedFields(link));
  const values = valuesOf(link);
  fieldsIn(view).forEach((field) => field.set(values[field.name] ?? null));
  return box("stack", faint("You can read these settings, but not change them."), view);
}

export class Editor {
  #link;
  #onSaved;
  #form;

  /**
   * @param {Link} link
   * @param {(link: Link) => void} onSaved
   */
  constructor(link, onSaved) {
    this.#link = link;
    this.#onSaved = onSaved;
    const discard = button("Discard changes", () => {
      this.#form.reset(valuesOf(this.#link));
      this.element.dispatchEvent(new Event("input"));
    });
    this.#form = new Form(
      {
        action: "Save",
        values: valuesOf(link),
        draft: JSON.stringify(identity(link)),
        buttons: [discard],
        send: (submission) => this.#save(submission),
      },
      ...editedFields(link),
    );
    /** @type {HTMLFormElement} */
    this.element = this.#form.element;
  }

  /**
   * Takes a newer state of the link. What is typed stays.
   * @param {Link} link
   * @returns {string[]} The labels of the fields in which that differs.
   */
  follow(link) {
    this.#link = link;
    return this.#form.rebase(valuesOf(link));
  }

  /**
   * @param {import("../core/form.js").Submission} submission
   * @returns {Promise<HTMLElement>}
   */
  async #save(submission) {
    const body = structuredClone(bodyOf(submission));
    if (Object.keys(body).length === 0) return faint("Nothing has changed.");
    carryUtmOver(this.#link, body);
    const { path, query } = endpoint(identity(this.#link));
    try {
      this.#link = await call("PATCH", path, {
        query,
        body,
        headers: { "If-Match": `"${this.#link.version}"` },
      });
    } catch (error) {
      if (!(error instanceof Problem) || error.status !== 412) throw error;
      const labels = this.follow(await get(path, query));
      this.#onSaved(this.#link);
      const what = labels.length > 0 ? ` (${labels.join(", ")})` : "";
      throw new Mistake(
        "",
        `Nothing was saved, because somebody has changed this link meanwhile${what}. The form now has their changes, with yours over them. Look it over, and save again.`,
      );
    }
    this.#form.startFrom(valuesOf(this.#link));
    this.#onSaved(this.#link);
    return notice("good", h("p", {}, "Saved."));
  }
}
