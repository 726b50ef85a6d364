// The one way in which forms are handled: busy while they are sent, sent once, with each error beside
// its field, and with nothing that was typed ever lost.
import { box, fill, h, notice } from "./dom.js";
import { fieldsIn } from "./fields.js";
import { describe } from "./messages.js";

/** @typedef {import("./api.js").Item} Item */
/** @typedef {import("./dom.js").Child} Child */

/**
 * @typedef {object} Submission
 * @property {Item} values
 * @property {Item} changed Those that differ from what the form began with.
 * @property {string} attempt It stays the same while the same values are sent again after a failure.
 */

/**
 * @typedef {object} Settings
 * @property {string} action What its button says.
 * @property {(submission: Submission) => Promise<Child | void>} send It may give something to show.
 * @property {Item} [values] What it begins with.
 * @property {string} [draft] What is typed is kept under this name, until it is sent or the tab is closed.
 * @property {boolean} [keepsValues] After a success it goes on with them, and does not start afresh.
 * @property {boolean} [isDangerous]
 * @property {Child[]} [buttons] They stand beside its own.
 * @property {boolean} [isOneLine]
 */

/** @typedef {{values: string, isPrivate: boolean, name: string}} Attempt What was last sent without success. */

/**
 * @typedef {object} Draft
 * @property {Item} values Those that were changed.
 * @property {Record<string, string | undefined>} baseline What they were changed from.
 * @property {Attempt} [attempt]
 */

const DRAFT = "draft ";

export const drafts = {
  /** Whose they are. */
  user: "",
  /** @returns {void} */
  clear: () =>
    Object.keys(sessionStorage)
      .filter((name) => name.startsWith(DRAFT))
      .forEach((name) => sessionStorage.removeItem(name)),
};

/**
 * @param {unknown} value
 * @returns {string}
 */
function fingerprint(value) {
  return JSON.stringify(
    value instanceof File ? [value.name, value.size, value.lastModified] : value,
  );
}

/**
 * @param {import("./fields.js").Field[]} fields
 * @returns {HTMLElement | false}
 */
function clashNotice(fields) {
  const labels = fields.map(({ label }) => label).join(", ");
  return (
    fields.length > 0 &&
    notice(
      "warning",
      h(
        "p",
        {},
        `Somebody else has changed this too: ${labels}. If you go on, yours replaces theirs.`,
      ),
    )
  );
}

export class Form {
  #settings;
  #outcome = h("div", { className: "stack outcome", role: "status" });
  #error = h("p", { className: "error", role: "alert", tabIndex: -1 });
  /** @type {Map<string, string>} What each field began with. */
  #baseline = new Map();
  /** @type {Attempt} */
  #attempt = { values: "", isPrivate: false, name: "" };

  /**
   * @param {Settings} settings
   * @param {...Child} children
   */
  constructor(settings, ...children) {
    this.#settings = settings;
    const submit = h(
      "button",
      { className: settings.isDangerous ? "primary danger" : "primary" },
      settings.action,
    );
    const buttons = box("row buttons", submit, ...(settings.buttons ?? []));
    const body = settings.isOneLine
      ? [box("line", ...children, buttons), this.#error]
      : [...children, this.#error, buttons];
    this.element = h("form", { className: "stack", noValidate: true }, ...body, this.#outcome);
    this.element.onsubmit = (event) => {
      event.preventDefault();
      this.submit();
    };
    this.element.addEventListener("input", () => this.#keepDraft());
    this.reset(settings.values ?? {});
    this.#restoreDraft();
  }

  /** @returns {Item} */
  get values() {
    return Object.fromEntries(fieldsIn(this.element).map((field) => [field.name, field.get()]));
  }

  /** @returns {Item} */
  get changed() {
    return Object.fromEntries(
      Object.entries(this.values).filter(
        ([name, value]) => fingerprint(value) !== this.#baseline.get(name),
      ),
    );
  }

  /**
   * @param {Item} values
   * @returns {void}
   */
  reset(values) {
    for (const field of fieldsIn(this.element)) {
      field.set(values[field.name] ?? null);
      this.#baseline.set(field.name, fingerprint(field.get()));
    }
  }

  /**
   * Takes newer values as those that it began with. What the person has changed stays as they have it.
   * @param {Item} values
   * @returns {string[]} The labels of the fields whose newer values differ.
   */
  rebase(values) {
    const changed = this.changed;
    const before = new Map(this.#baseline);
    this.startFrom(values);
    this.reset(values);
    this.#put(changed);
    const differing = fieldsIn(this.element).filter(
      ({ name }) => before.get(name) !== this.#baseline.get(name),
    );
    fill(this.#outcome, clashNotice(differing.filter(({ name }) => name in this.changed)));
    return differing.map(({ label }) => label);
  }

  /**
   * @param {Item} values
   * @returns {void}
   */
  #put(values) {
    for (const field of fieldsIn(this.element).filter(({ name }) => name in values)) {
      field.set(values[field.name]);
    }
  }

  /** @returns {string | undefined} */
  get #draftName() {
    return this.#settings.draft && `${DRAFT}${drafts.user} ${this.#settings.draft}`;
  }

  /** @returns {void} */
  #keepDraft() {
    if (!this.#draftName) return;
    const changed = this.changed;
    const kept = fieldsIn(this.element).filter(
      (field) => !field.isPrivate && field.name in changed,
    );
    if (kept.length === 0) return sessionStorage.removeItem(this.#draftName);
    /** @type {Draft} */
    const draft = {
      values: Object.fromEntries(kept.map(({ name }) => [name, changed[name]])),
      baseline: Object.fromEntries(kept.map(({ name }) => [name, this.#baseline.get(name)])),
      attempt: this.#attempt.isPrivate ? undefined : this.#attempt,
    };
    sessionStorage.setItem(this.#draftName, JSON.stringify(draft));
  }

  /** @returns {void} */
  #restoreDraft() {
    /** @type {Draft?} */
    const draft = JSON.parse(
      (this.#draftName && sessionStorage.getItem(this.#draftName)) || "null",
    );
    if (!draft) return;
    this.#put(draft.values);
    this.#attempt = draft.attempt ?? this.#attempt;
    const names = Object.keys(this.changed);
    if (names.length === 0) return;
    const clashing = fieldsIn(this.element).filter(
      ({ name }) => names.includes(name) && draft.baseline[name] !== this.#baseline.get(name),
    );
    // What is about to be sent must not be out of sight.
    for (const name of names) {
      this.element
        .querySelector(`[data-field="${CSS.escape(name)}"]`)
        ?.closest("details")
        ?.toggleAttribute("open", true);
    }
    const discard = h("button", { type: "button" }, "Discard it");
    discard.onclick = () => {
      this.reset(this.#settings.values ?? {});
      this.#keepDraft();
      fill(this.#outcome);
    };
    fill(
      this.#outcome,
      box("row faint", "This still has what you typed earlier.", discard),
      clashNotice(clashing),
    );
  }

  /**
   * @param {string} place
   * @param {string} text
   * @returns {HTMLElement}
   */
  #showError(place, text) {
    const field = fieldsIn(this.element).find(
      ({ name }) => place === name || place.startsWith(`${name}[`) || place.startsWith(`${name}.`),
    );
    if (field) return field.showError(text, place.slice(field.name.length));
    this.#error.textContent = text;
    return this.#error;
  }

  /** @returns {Promise<void>} */
  async submit() {
    if (this.element.ariaBusy) return;
    const fields = fieldsIn(this.element);
    fields.forEach((field) => field.showError(""));
    this.#error.textContent = "";
    fill(this.#outcome);
    const changed = this.changed;
    const mistakes = fields.flatMap((field) => {
      const text = field.check(field.name in changed);
      return text ? field.showError(text) : [];
    });
    if (mistakes.length > 0) return reveal(mistakes[0]);
    this.element.ariaBusy = "true";
    try {
      await this.#send({ values: this.values, changed, attempt: this.#nameAttempt() });
    } catch (error) {
      const { place, text } = describe(error);
      reveal(this.#showError(place, text));
    }
    this.element.ariaBusy = null;
  }

  /**
   * @param {Submission} submission
   * @returns {Promise<void>}
   */
  async #send(submission) {
    const outcome = await this.#settings.send(submission);
    this.#attempt.values = "";
    const typedSince = Object.entries(this.values).filter(
      ([name, value]) => fingerprint(value) !== fingerprint(submission.values[name]),
    );
    if (!this.#settings.keepsValues) {
      this.reset(this.#settings.values ?? {});
      this.#put(Object.fromEntries(typedSince));
    }
    this.#keepDraft();
    fill(this.#outcome, outcome || null);
    if (outcome) this.#outcome.scrollIntoView({ block: "nearest" });
  }

  /**
   * For a form that edits something, once that is saved.
   * @param {Item} values As they are stored now.
   * @returns {void}
   */
  startFrom(values) {
    this.#settings.values = values;
  }

  /** @returns {string} */
  #nameAttempt() {
    const values = fingerprint(this.values);
    const isPrivate = fieldsIn(this.element).some(
      (field) => field.isPrivate && field.get() !== null,
    );
    if (values !== this.#attempt.values) {
      this.#attempt = {
        values,
        isPrivate,
        name: crypto.getRandomValues(new Uint32Array(4)).join("-"),
      };
    }
    this.#keepDraft();
    return this.#attempt.name;
  }
}

/**
 * @param {HTMLElement} element
 * @returns {void}
 */
function reveal(element) {
  element.closest("details")?.toggleAttribute("open", true);
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "center" });
}

/**
 * @param {Settings} settings
 * @param {...Child} children
 * @returns {HTMLFormElement}
 */
export function form(settings, ...children) {
  return new Form(settings, ...children).element;
}
