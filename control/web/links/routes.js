// The field for a link's routes and splits.
import { button } from "../core/actions.js";
import { box, faint, fill, h, newId, notice, withKey } from "../core/dom.js";
import { register, withScheme } from "../core/fields.js";
import {
  blankCondition,
  bound,
  boundChoice,
  checkConditions,
  conditionInputs,
  readConditions,
  writeConditions,
} from "./conditions.js";
import { labelsOf, namesOf } from "./labels.js";

/** @typedef {import("../core/api.js").Item} Item */
/** @typedef {{name: string, savedLabel?: string, long_url: string, weight: string}} Variant */
/** @typedef {{path: string, text: string}} Fault Its path is within the route, as the API has it. */

/**
 * @typedef {object} Route
 * @property {string} name
 * @property {string} [savedLabel]
 * @property {import("./conditions.js").Condition[]} conditions
 * @property {string} answer `url`, `split`, `410` or `451`.
 * @property {string} long_url
 * @property {Variant[]} split
 * @property {string[]} savedVariants Their labels.
 * @property {string} status Empty for the link's own.
 */

/** @type {[string, string][]} */
export const STATUSES = [
  ["302", "302, temporary"],
  ["301", "301, permanent"],
  ["303", "303, see other"],
  ["307", "307, temporary, keeps the method"],
  ["308", "308, permanent, keeps the method"],
];
/** @type {[string, string][]} */
const ANSWERS = [
  ["url", "Send them to one place"],
  ["split", "Split them among several"],
  ["410", "Answer 410, gone"],
  ["451", "Answer 451, blocked"],
];

/** @type {(variant?: Item) => Variant} */
const readVariant = ({ name, long_url, weight } = {}) => ({
  name: name ?? "",
  long_url: long_url ?? "",
  weight: String(weight ?? 50),
});

/**
 * @template Edited
 * @param {Item[]} saved
 * @param {(item: Item) => Edited} read
 * @returns {Edited[]}
 */
function readSaved(saved, read) {
  return labelsOf(saved).map((label, at) => ({
    ...read(saved[at]),
    savedLabel: saved[at].name ? undefined : label,
  }));
}

/**
 * @param {Item} route
 * @returns {Route}
 */
function readRoute({ name, when, long_url, split, redirect_status }) {
  const isRefusal = [410, 451].includes(redirect_status);
  return {
    name: name ?? "",
    conditions: readConditions(when ?? {}),
    answer: isRefusal ? String(redirect_status) : split ? "split" : "url",
    long_url: long_url ?? "",
    split: split ? readSaved(split, readVariant) : [readVariant(), readVariant()],
    savedVariants: labelsOf(split ?? []),
    status: isRefusal ? "" : String(redirect_status ?? ""),
  };
}

/**
 * @param {Route} route
 * @param {string | undefined} name
 * @returns {Item}
 */
function writeRoute({ conditions, answer, long_url, split, savedVariants, status }, name) {
  const names = namesOf(split, savedVariants);
  /** @type {(variant: Variant, at: number) => Item} */
  const writeVariant = (variant, at) => ({
    name: names[at],
    long_url: withScheme(variant.long_url.trim()),
    weight: Number(variant.weight),
  });
  return {
    name,
    when: conditions.length > 0 ? writeConditions(conditions) : undefined,
    long_url: answer === "url" ? withScheme(long_url.trim()) : undefined,
    split: answer === "split" ? split.map(writeVariant) : undefined,
    redirect_status: Number(answer) || Number(status) || undefined,
  };
}

/**
 * @param {Route} route
 * @returns {Fault | undefined}
 */
function checkRoute({ conditions, answer, split }) {
  const unweighted =
    answer === "split" ? split.findIndex(({ weight }) => !/^\d+$/.test(weight.trim())) : -1;
  return (
    checkConditions(conditions) ??
    (unweighted >= 0
      ? { path: `.split[${unweighted}].weight`, text: "This takes a whole number." }
      : undefined)
  );
}

/** @type {(route: Route) => boolean} */
const takesEverybody = (route) => route.conditions.length === 0;

class Routes {
  /** @type {Route[]} */
  all = [];
  /** @type {string[]} */
  savedLabels = [];
  element = box("stack");

  /**
   * @param {string} [focus] The key of what is to get the focus.
   * @returns {void}
   */
  draw(focus) {
    const add = (/** @type {string} */ label, /** @type {Partial<Route>} */ members) =>
      this.#button(label, "", () => this.#add({ ...readRoute({}), ...members }));
    fill(
      this.element,
      faint(
        "The first route whose conditions all hold answers the visitor. Anyone whom no route takes goes to the destination above.",
      ),
      ...this.all.map((route, at) => this.#route(route, at)),
      box(
        "row",
        add("Add a route", { conditions: [blankCondition()] }),
        add("Add a split", { answer: "split" }),
      ),
    );
    withKey(this.element, focus)?.focus();
  }

  /**
   * One with conditions goes ahead of any that would leave it no visitor.
   * @param {Route} route
   * @returns {string} Its key.
   */
  #add(route) {
    const ahead = takesEverybody(route) ? -1 : this.all.findIndex(takesEverybody);
    const at = ahead < 0 ? this.all.length : ahead;
    this.all.splice(at, 0, route);
    return `route ${at}`;
  }

  /** @type {(focus?: string) => void} */
  #redraw = (focus) => {
    this.draw(focus);
    this.element.dispatchEvent(new Event("input", { bubbles: true }));
  };

  /**
   * @param {string} label
   * @param {string} about
   * @param {() => unknown} change It may give the key of what is to get the focus.
   * @returns {HTMLElement}
   */
  #button(label, about, change) {
    const act = () => {
      const focus = change();
      this.#redraw(typeof focus === "string" ? focus : undefined);
    };
    return button(label, act, { about });
  }

  /**
   * @param {Route} route
   * @param {number} at
   * @returns {HTMLElement}
   */
  #route(route, at) {
    const about = `route ${at + 1}`;
    const move = (/** @type {number} */ to) => () => {
      this.all.splice(to, 0, ...this.all.splice(at, 1));
      return `route ${to}`;
    };
    const conditions = route.conditions.map((condition, number) =>
      box(
        "line",
        ...conditionInputs(condition, `${about} ${number}`, this.#redraw),
        this.#button("Remove", `condition ${number + 1} of ${about}`, () =>
          route.conditions.splice(number, 1),
        ),
      ),
    );
    return h(
      "fieldset",
      { className: "route stack", tabIndex: -1, "data-key": `route ${at}` },
      h("legend", {}, `Route ${at + 1}`),
      this.all.slice(0, at).some(takesEverybody) &&
        notice(
          "warning",
          h("p", {}, "No visitor gets here, because a route above has no condition."),
        ),
      ...conditions,
      box(
        "row",
        this.#button(
          "Add a condition",
          `to ${about}`,
          () => `${about} ${route.conditions.push(blankCondition("country")) - 1} kind`,
        ),
        conditions.length === 0 && faint("With no condition, it takes every visitor."),
      ),
      ...this.#answer(route, about),
      h("p", { className: "error", role: "alert" }),
      box(
        "row",
        at > 0 && this.#button("Move up", about, move(at - 1)),
        at + 1 < this.all.length && this.#button("Move down", about, move(at + 1)),
        this.#button("Remove", about, () => this.all.splice(at, 1)),
      ),
    );
  }

  /**
   * @param {Route} route
   * @param {string} about
   * @returns {import("../core/dom.js").Child[]}
   */
  #answer(route, about) {
    const set = (/** @type {"answer" | "status"} */ member) => (/** @type {string} */ value) => {
      route[member] = value;
      this.#redraw();
    };
    const variant = (/** @type {Variant} */ it, /** @type {number} */ at) =>
      box(
        "line",
        bound(`Variant ${at + 1}: destination`, it, "long_url", {
          inputMode: "url",
          name: `.split[${at}].long_url`,
        }),
        bound("Weight", it, "weight", { inputMode: "numeric", name: `.split[${at}].weight` }),
        bound("Name", it, "name", { placeholder: it.savedLabel ?? "", name: `.split[${at}].name` }),
        this.#button("Remove", `variant ${at + 1} of ${about}`, () => route.split.splice(at, 1)),
      );
    const isSplit = route.answer === "split";
    return [
      box(
        "line",
        boundChoice("Then", ANSWERS, route.answer, `${about} answer`, set("answer")),
        !Number(route.answer) &&
          boundChoice(
            "Status",
            [["", "The link's own"], ...STATUSES],
            route.status,
            `${about} status`,
            set("status"),
          ),
        bound("Name in reports", route, "name", {
          placeholder: route.savedLabel ?? "",
          name: ".name",
        }),
      ),
      route.answer === "url" &&
        bound("Its destination", route, "long_url", { inputMode: "url", name: ".long_url" }),
      ...(isSplit ? route.split.map(variant) : []),
      isSplit &&
        box(
          "row",
          this.#button("Add a variant", `to ${about}`, () => route.split.push(readVariant())),
        ),
    ];
  }

  /**
   * @param {string} text
   * @param {string} path Such as `[1].split[0].long_url`.
   * @returns {HTMLElement}
   */
  showError(text, path = "") {
    this.element.querySelectorAll(".field .error").forEach((error) => error.remove());
    this.element.querySelectorAll(".error").forEach((error) => error.replaceChildren());
    this.element
      .querySelectorAll("[aria-invalid]")
      .forEach((control) =>
        ["aria-invalid", "aria-describedby"].forEach((name) => control.removeAttribute(name)),
      );
    const [, number = 0, within = ""] =
      /^\[(\d+)\](.*)$/.exec(path || (this.fault()?.path ?? "")) ?? [];
    const group = this.element.querySelectorAll("fieldset.route")[Number(number)];
    if (!text || !(group instanceof HTMLElement)) return this.element;
    const controls = [...group.querySelectorAll("input")].filter(
      ({ name }) => name && within.startsWith(name),
    );
    if (controls.length !== 1) {
      group.querySelector(".error")?.append(text);
      return group;
    }
    const error = h("p", { className: "error", id: newId() }, text);
    controls[0].closest(".field")?.append(error);
    controls[0].setAttribute("aria-describedby", error.id);
    controls[0].ariaInvalid = "true";
    return controls[0];
  }

  /** @returns {Fault | undefined} The first, with a path that starts with its route. */
  fault() {
    const faults = this.all.map(checkRoute);
    const at = faults.findIndex(Boolean);
    return faults[at] && { ...faults[at], path: `[${at}]${faults[at].path}` };
  }

  /** @returns {Item[]} */
  written() {
    const names = namesOf(this.all, this.savedLabels);
    return this.all.map((route, at) => writeRoute(route, names[at]));
  }
}

/** @returns {HTMLElement} */
export function routesField() {
  const routes = new Routes();
  return register(routes.element, {
    name: "routes",
    label: "Routes",
    get: () => (routes.all.length > 0 ? routes.written() : null),
    set(given) {
      routes.all = readSaved(given ?? [], readRoute);
      routes.savedLabels = labelsOf(given ?? []);
      routes.draw();
    },
    check: () => routes.fault()?.text,
    showError: (text, path) => routes.showError(text, path),
  });
}
