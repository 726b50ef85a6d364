// Controls that narrow what a page shows. Each has its value in the address.
import { amend, changed, current, go } from "./address.js";
import { domainLabel, domains, ownerNames, tagNames } from "./choices.js";
import { h } from "./dom.js";
import { choose, labelled, select, suggest } from "./fields.js";
import { isAdmin } from "./session.js";

const TYPING_PAUSE_MS = 250;

export class Filters {
  /** @type {Map<string, HTMLInputElement | HTMLSelectElement>} */
  #controls = new Map();
  #onTyped;
  #cleared;

  /**
   * @param {() => unknown} onTyped Typing changes the address without a step in the history, and then calls this.
   * @param {import("./address.js").Values} [cleared] What any change takes out of the address.
   */
  constructor(onTyped, cleared = {}) {
    this.#onTyped = onTyped;
    this.#cleared = cleared;
  }

  /**
   * Makes the controls show what the address has.
   * @returns {void}
   */
  show() {
    for (const [name, control] of this.#controls) {
      const value = current().query.get(name);
      if (control instanceof HTMLSelectElement) choose(control, value);
      else if (control.value.trim() !== (value ?? "")) control.value = value ?? "";
    }
  }

  /**
   * @param {string} name
   * @param {string} label
   * @param {HTMLInputElement | HTMLSelectElement} control
   * @returns {HTMLElement}
   */
  #add(name, label, control) {
    control.name = name;
    this.#controls.set(name, control);
    return labelled(label, control);
  }

  /**
   * @param {string} name
   * @param {string} label
   * @param {[string, string][]} choices
   * @returns {HTMLElement}
   */
  choice(name, label, choices) {
    const control = select(choices);
    control.onchange = () => go(changed({ ...this.#cleared, [name]: control.value }));
    return this.#add(name, label, control);
  }

  /**
   * @param {string} name
   * @param {string} label
   * @param {Partial<HTMLInputElement>} properties
   * @param {() => Promise<string[]>} [suggestions] They are fetched when the control is first used.
   * @returns {HTMLElement}
   */
  typed(name, label, properties, suggestions) {
    const control = h("input", { autocomplete: "off" });
    Object.assign(control, properties);
    const element = this.#add(name, label, control);
    let timer = 0;
    control.oninput = () => {
      clearTimeout(timer);
      element.ariaBusy = "true";
      timer = setTimeout(() => {
        element.ariaBusy = null;
        if (!control.isConnected) return;
        amend({ ...this.#cleared, [name]: control.value.trim() });
        this.#onTyped();
      }, TYPING_PAUSE_MS);
    };
    if (suggestions) {
      control.addEventListener("focus", () => element.append(suggest(control, suggestions())), {
        once: true,
      });
    }
    return element;
  }

  /** @returns {(HTMLElement | false)[]} Those for a domain, a tag and, for an admin, an owner. */
  scope() {
    const domain = this.choice("domain", "Domain", [["", "Any"]]);
    const addChoices = (/** @type {import("./api.js").Item[]} */ all) => {
      const control = domain.querySelector("select");
      control?.replaceChildren(
        control.options[0],
        ...all.map(({ name }) => h("option", { value: name }, domainLabel(name))),
      );
      if (control) choose(control, current().query.get("domain"));
    };
    domains().then(addChoices, () => {});
    return [
      domain,
      this.typed("tag", "Tag", { placeholder: "Any" }, tagNames),
      isAdmin() && this.typed("owner", "Owner", { placeholder: "Any" }, ownerNames),
    ];
  }
}
