// The fields of forms. Each has a label, perhaps a hint, and a place for its error.
import { box, h, newId } from "./dom.js";
import { TIME_ZONE, localParts } from "./format.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {() => any} get It gives null for what is left empty.
 * @property {(value: any) => void} set
 * @property {(isChanged: boolean) => string | false | undefined} check Says what is wrong with it.
 * @property {(text: string, path?: string) => HTMLElement} showError Gives what is to get the focus.
 * @property {boolean} [isPrivate] It is not kept in a draft.
 */

/**
 * @typedef {object} Options
 * @property {string} [hint]
 * @property {boolean} [required]
 * @property {string} [placeholder]
 */

/** @type {WeakMap<Element, Field>} */
const FIELDS = new WeakMap();

/**
 * @param {HTMLElement} element
 * @param {Field} field
 * @returns {HTMLElement}
 */
export function register(element, field) {
  element.dataset.field = field.name;
  FIELDS.set(element, field);
  return element;
}

/**
 * @param {HTMLElement} form
 * @returns {Field[]}
 */
export function fieldsIn(form) {
  return [...form.querySelectorAll("[data-field]")].flatMap((element) => FIELDS.get(element) ?? []);
}

/**
 * @param {string} label
 * @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control
 * @returns {HTMLElement} The two together, for a control that is no field of a form.
 */
export function labelled(label, control) {
  control.id ||= newId();
  return box("field", h("label", { htmlFor: control.id }, label), control);
}

/**
 * Gives `element` a hint and a place for errors, which describe `control`.
 * @param {HTMLElement} element
 * @param {HTMLElement} control
 * @param {Pick<Field, "name" | "label" | "get" | "set"> & Partial<Field>} field
 * @param {Options} options
 * @returns {HTMLElement}
 */
function complete(element, control, field, { hint, required }) {
  const notes = [
    h("p", { className: "hint", id: newId() }, hint),
    h("p", { className: "error", id: newId() }),
  ];
  element.append(...notes);
  control.setAttribute("aria-describedby", notes.map((note) => note.id).join(" "));
  if (required) control.ariaRequired = "true";
  return register(element, {
    ...field,
    check: (isChanged) =>
      field.check?.(isChanged) || (required && field.get() === null && "This is needed."),
    showError(text) {
      notes[1].textContent = text;
      control.ariaInvalid = text ? "true" : null;
      return control;
    },
  });
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} control
 * @param {string} name
 * @param {string} label
 * @param {Options} options
 * @param {Partial<Field>} [own] What it does otherwise than plain text.
 * @returns {HTMLElement}
 */
function typed(control, name, label, options, own = {}) {
  Object.assign(control, { name, placeholder: options.placeholder ?? "", autocomplete: "off" });
  const element = labelled(label, control);
  const get = () => control.value.trim() || null;
  const set = (/** @type {unknown} */ value) => void (control.value = String(value ?? ""));
  return complete(element, control, { name, label, get, set, ...own }, options);
}

/**
 * @param {HTMLElement} control
 * @param {string[] | Promise<string[]>} values
 * @returns {HTMLElement}
 */
export function suggest(control, values) {
  const list = h("datalist", { id: newId() });
  control.setAttribute("list", list.id);
  // It can be filled in without them.
  Promise.resolve(values).then(
    (all) => list.append(...all.slice(0, 1000).map((value) => h("option", { value }))),
    () => {},
  );
  return list;
}

/** @type {(name: string, label: string, options?: Options) => HTMLElement} */
export function text(name, label, options = {}) {
  return typed(h("input", {}), name, label, options);
}

/** @type {(name: string, label: string, options?: Options) => HTMLElement} */
export function longText(name, label, options = {}) {
  const control = h("textarea", { rows: 4, spellcheck: false });
  return typed(control, name, label, options, {
    get: () => (control.value.trim() ? control.value : null),
  });
}

/** @type {(name: string, label: string, options?: Options) => HTMLElement} */
export function secret(name, label, options = {}) {
  const control = h("input", { type: "password" });
  const element = typed(control, name, label, options, {
    get: () => control.value || null,
    isPrivate: true,
  });
  control.autocomplete = name === "key" ? "current-password" : "new-password";
  return element;
}

/**
 * @param {string} typedText
 * @returns {string} With https:// ahead of what starts with a host.
 */
export function withScheme(typedText) {
  return /^(localhost|[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)+)(:\d+)?([/?#]|$)/u.test(typedText)
    ? `https://${typedText}`
    : typedText;
}

/** @type {(name: string, label: string, options?: Options) => HTMLElement} */
export function url(name, label, options = {}) {
  const control = h("input", { inputMode: "url", spellcheck: false, autocapitalize: "off" });
  return typed(control, name, label, options, {
    get: () => withScheme(control.value.trim()) || null,
  });
}

/** @type {(name: string, label: string, options?: Options) => HTMLElement} */
export function count(name, label, options = {}) {
  const control = h("input", { inputMode: "numeric" });
  const isNumber = () => /^\d+$/.test(control.value.trim());
  const get = () => (isNumber() ? Number(control.value) : control.value.trim() || null);
  const check = () =>
    get() !== null &&
    !(isNumber() && Number(get()) < 2 ** 32) &&
    "This takes a whole number in digits alone, up to four billion.";
  return typed(control, name, label, options, { get, check });
}

/**
 * @param {string} typedText
 * @returns {string[]}
 */
export function commaSeparated(typedText) {
  return typedText
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

/** @type {(name: string, label: string, options?: Options) => HTMLElement} */
export function list(name, label, options = {}) {
  const control = h("input", {});
  const get = () =>
    commaSeparated(control.value).length > 0 ? commaSeparated(control.value) : null;
  const set = (/** @type {string[]?} */ items) => void (control.value = (items ?? []).join(", "));
  return typed(control, name, label, options, { get, set });
}

/**
 * @param {[string, string][]} choices Values with their labels.
 * @param {string | null} [chosen]
 * @returns {HTMLSelectElement}
 */
export function select(choices, chosen) {
  const control = h(
    "select",
    {},
    ...choices.map(([value, label]) => h("option", { value }, label)),
  );
  choose(control, chosen);
  return control;
}

/**
 * A value that is not among its choices is added to them, so that it never shows another.
 * @param {HTMLSelectElement} control
 * @param {string | number | null | undefined} value
 * @returns {void}
 */
export function choose(control, value) {
  const wanted = String(value ?? control.options[0]?.value ?? "");
  if (![...control.options].some((option) => option.value === wanted)) {
    control.append(h("option", { value: wanted }, wanted));
  }
  control.value = wanted;
}

/** @type {(name: string, label: string, choices: [string, string][], options?: Options) => HTMLElement} */
export function choice(name, label, choices, options = {}) {
  const control = Object.assign(select(choices), { name });
  const set = (/** @type {string?} */ value) => choose(control, value);
  return complete(
    labelled(label, control),
    control,
    { name, label, get: () => control.value || null, set },
    options,
  );
}

/** @type {(name: string, label: string, options?: Options) => HTMLElement} */
export function checkbox(name, label, options = {}) {
  const control = h("input", { type: "checkbox", name });
  const set = (/** @type {unknown} */ value) => void (control.checked = Boolean(value));
  const element = box("field", h("label", { className: "check" }, control, label));
  return complete(element, control, { name, label, get: () => control.checked, set }, options);
}

/** @type {(name: string, label: string, options?: Options) => HTMLElement} */
export function file(name, label, options = {}) {
  const control = h("input", { type: "file", name });
  const field = {
    name,
    label,
    get: () => control.files?.[0] ?? null,
    set: () => void (control.value = ""),
    isPrivate: true,
  };
  return complete(labelled(label, control), control, field, options);
}

/**
 * A day and a time of day in the person's time zone. Its value is in RFC 3339.
 * @param {string} name
 * @param {string} label
 * @param {Options & {isEnd?: boolean}} [options] An end is in the future, and with no time it is that of its day.
 * @returns {HTMLElement}
 */
export function moment(name, label, options = {}) {
  const day = h("input", { type: "date", name, max: "9999-12-31", ariaLabel: `${label}: day` });
  const clock = h("input", { type: "time", name: `${name}_time`, ariaLabel: `${label}: time` });
  /** @type {string?} It may have seconds, which the inputs do not show. */
  let given = null;
  const shown = () => (given ? localParts(new Date(given)) : ["", ""]);
  const get = () => {
    if (String(shown()) === String([day.value, clock.value])) return given;
    const date = new Date(`${day.value}T${clock.value || (options.isEnd ? "23:59:59" : "00:00")}`);
    return Number.isNaN(date.getTime()) ? null : date.toISOString();
  };
  const set = (/** @type {string?} */ value) => {
    given = value;
    [day.value, clock.value] = shown();
  };
  const check = (/** @type {boolean} */ isChanged) => {
    if (day.validity.badInput || (!get() && (day.value || clock.value))) {
      return "Give the whole date.";
    }
    if (clock.validity.badInput) return "Give the whole time, or none.";
    return (
      options.isEnd &&
      isChanged &&
      new Date(get() ?? Infinity) <= new Date() &&
      "That time has passed. Choose a later one."
    );
  };
  const element = h(
    "fieldset",
    { className: "field" },
    h("legend", {}, label),
    box("pair", day, clock),
  );
  return complete(
    element,
    day,
    { name, label, get, set, check },
    { ...options, hint: `${options.hint ?? ""} In ${TIME_ZONE} time.`.trim() },
  );
}
