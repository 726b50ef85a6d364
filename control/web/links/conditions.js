// The conditions of a route, as rows that can be edited, and as the API has them.
import { box, h } from "../core/dom.js";
import { commaSeparated, labelled, select } from "../core/fields.js";
import { TIME_ZONE, localParts } from "../core/format.js";

/**
 * @typedef {object} Condition
 * @property {string} kind
 * @property {string} value
 * @property {string} name Of a parameter, a header or a cookie.
 * @property {string} test For those: `is`, `matches`, `present` or `absent`.
 */

/** @type {Record<string, [string, string]>} Each kind's label, and an example of its value. */
const KINDS = {
  device: ["Device", ""],
  country: ["Country", "GB, IE"],
  language: ["Language", "de, fr-CA"],
  referrer: ["Referrer", "news.example.org"],
  network: ["Network", "203.0.113.0/24"],
  query: ["Query parameter", ""],
  header: ["Header", ""],
  cookie: ["Cookie", ""],
  scheme: ["Scheme", "https"],
  from: ["From", ""],
  until: ["Until", ""],
};
const NAMED = ["query", "header", "cookie"];
const TIMES = ["from", "until"];
const DEVICES = {
  ios: "iOS",
  android: "Android",
  windows: "Windows",
  macos: "macOS",
  linux: "Linux",
  chromeos: "ChromeOS",
  mobile: "Any mobile",
  desktop: "Any desktop",
};
/** @type {[string, string][]} */
const TESTS = [
  ["is", "is"],
  ["matches", "matches the expression"],
  ["present", "is present"],
  ["absent", "is absent"],
];

/** @type {(kind?: string) => Condition} */
export const blankCondition = (kind = "device") => ({ kind, value: "", name: "", test: "is" });

/**
 * @param {boolean | string | {regex: string}} test
 * @returns {{test: string, value: string}}
 */
function readTest(test) {
  if (typeof test === "boolean") return { test: test ? "present" : "absent", value: "" };
  return typeof test === "string"
    ? { test: "is", value: test }
    : { test: "matches", value: test.regex };
}

/**
 * @param {Record<string, any>} when
 * @returns {Condition[]}
 */
export function readConditions(when) {
  return Object.entries(when).flatMap(([kind, given]) => {
    if (!NAMED.includes(kind)) {
      return [{ ...blankCondition(kind), value: [given].flat().join(", ") }];
    }
    return Object.entries(given).flatMap(([name, tests]) =>
      [tests].flat().map((test) => ({ kind, name, ...readTest(test) })),
    );
  });
}

/**
 * Rows of one kind, or of one name, are alternatives.
 * @param {Condition[]} conditions
 * @returns {Record<string, any>}
 */
export function writeConditions(conditions) {
  /** @type {Record<string, any>} */
  const when = {};
  for (const { kind, value, name, test } of conditions) {
    if (NAMED.includes(kind)) {
      when[kind] ??= Object.create(null);
      (when[kind][name.trim()] ??= []).push(
        { is: value, matches: { regex: value }, present: true, absent: false }[test],
      );
    } else {
      when[kind] = TIMES.includes(kind) ? value : [...(when[kind] ?? []), ...commaSeparated(value)];
    }
  }
  return when;
}

/**
 * @param {Condition[]} conditions
 * @returns {import("./routes.js").Fault | undefined} What is missing from them.
 */
export function checkConditions(conditions) {
  const empty = conditions.find(
    ({ kind, value, name }) => (NAMED.includes(kind) ? name : value).trim() === "",
  );
  if (empty) {
    return {
      path: `.when.${empty.kind}`,
      text: `Fill in the condition "${KINDS[empty.kind][0]}", or remove it.`,
    };
  }
  const repeated = TIMES.find((time) => conditions.filter(({ kind }) => kind === time).length > 1);
  return repeated
    ? { path: "", text: `It can have only one condition "${KINDS[repeated][0]}".` }
    : undefined;
}

/**
 * An input that writes what is typed into `object`.
 * @template {string} Member
 * @param {string} label
 * @param {Record<Member, string>} object
 * @param {Member} member
 * @param {Partial<HTMLInputElement>} [properties]
 * @returns {HTMLElement}
 */
export function bound(label, object, member, properties = {}) {
  const control = h("input", { value: object[member], autocomplete: "off", spellcheck: false });
  Object.assign(control, properties);
  control.oninput = () => (object[member] = control.value);
  return labelled(label, control);
}

/**
 * The same for a choice, on which other inputs may depend.
 * @param {string} label
 * @param {[string, string][]} choices
 * @param {string} chosen
 * @param {string} key
 * @param {(value: string) => void} onChosen
 * @returns {HTMLElement}
 */
export function boundChoice(label, choices, chosen, key, onChosen) {
  const control = select(choices, chosen);
  control.dataset.key = key;
  control.onchange = () => onChosen(control.value);
  return labelled(label, control);
}

/**
 * @param {Condition} condition
 * @returns {HTMLElement}
 */
function deviceBoxes(condition) {
  const boxes = Object.keys(DEVICES).map((value) =>
    h("input", {
      type: "checkbox",
      value,
      checked: commaSeparated(condition.value).includes(value),
    }),
  );
  const element = h("fieldset", { className: "field wide" }, h("legend", {}, "Is one of"));
  element.append(
    box(
      "row",
      ...Object.values(DEVICES).map((label, at) =>
        h("label", { className: "check" }, boxes[at], label),
      ),
    ),
  );
  element.oninput = () =>
    (condition.value = boxes
      .filter((it) => it.checked)
      .map((it) => it.value)
      .join(", "));
  return element;
}

/**
 * @param {Condition} condition
 * @returns {HTMLElement}
 */
function timeInput(condition) {
  const control = h("input", {
    type: "datetime-local",
    max: "9999-12-31T23:59",
    value: condition.value && localParts(new Date(condition.value)).join("T"),
  });
  control.oninput = () =>
    (condition.value = control.value && new Date(control.value).toISOString());
  return Object.assign(labelled(`Day and time in ${TIME_ZONE}`, control), {
    className: "field wide",
  });
}

/**
 * @param {Condition} condition
 * @param {string} key
 * @param {() => void} redraw
 * @returns {import("../core/dom.js").Child[]}
 */
export function conditionInputs(condition, key, redraw) {
  const change = (/** @type {Partial<Condition>} */ members) => {
    Object.assign(condition, members);
    redraw();
  };
  const kinds = Object.entries(KINDS).map(
    ([kind, [label]]) => /** @type {[string, string]} */ ([kind, label]),
  );
  const kind = boundChoice("Condition", kinds, condition.kind, `${key} kind`, (chosen) =>
    change(blankCondition(chosen)),
  );
  if (condition.kind === "device") return [kind, deviceBoxes(condition)];
  if (TIMES.includes(condition.kind)) return [kind, timeInput(condition)];
  if (!NAMED.includes(condition.kind)) {
    const [, example] = KINDS[condition.kind];
    return [
      kind,
      bound("Is one of", condition, "value", {
        placeholder: example,
        name: `.when.${condition.kind}`,
      }),
    ];
  }
  return [
    kind,
    bound("Its name", condition, "name"),
    boundChoice("Test", TESTS, condition.test, `${key} test`, (test) => change({ test })),
    ["is", "matches"].includes(condition.test) && bound("Value", condition, "value"),
  ];
}
