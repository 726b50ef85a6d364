// Building pages. Strings only ever become text nodes, so nothing from a link can be markup.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0).map((child) => (child instanceof Node ? child : String(child))));
  return element;
}

/** @param {string} className @param {...Child} children @returns {HTMLElement} */
export function box(className, ...children) {
  return h("div", { className }, ...children);
}

/** @param {string} title @param {...Child} children @returns {HTMLElement} */
export function card(title, ...children) {
  return h("section", { className: "card" }, title && h("h2", {}, title), ...children);
}

/** @param {string} text @returns {HTMLElement} */
export function faint(text) {
  return h("p", { className: "faint" }, text);
}

/** @param {string} label @param {string} name @param {Partial<HTMLInputElement>} [properties] @returns {HTMLElement} */
export function field(label, name, properties = {}) {
  return h("label", {}, h("span", {}, label), h("input", { name, ...properties }));
}

/** @param {string} label @param {string} name @param {string[]} values @param {string} [chosen] @returns {HTMLElement} */
export function choice(label, name, values, chosen) {
  const options = values.map((value) => h("option", { selected: value === chosen }, value));
  return h("label", {}, h("span", {}, label), h("select", { name }, ...options));
}

/** @param {string[]} names @param {Child[][]} rows @param {string} [className] @returns {HTMLElement} */
export function table(names, rows, className = "") {
  const head = h("thead", {}, h("tr", {}, ...names.map((name) => h("th", {}, name))));
  const body = h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map((cell) => h("td", {}, cell)))));
  return box("scroll", h("table", { className }, head, body));
}

/** @param {unknown} message @returns {void} */
export function toast(message) {
  const text = h("span", {}, message instanceof Error ? message.message : String(message));
  document.querySelector("#toast")?.replaceChildren(text);
  setTimeout(() => text.remove(), 4000);
}

/** @param {string} label @param {() => Promise<unknown>} act @param {string} [className] @returns {HTMLElement} */
export function button(label, act, className = "") {
  return h("button", { type: "button", className, onclick: () => act().catch(toast) }, label);
}

/** @param {string} label @returns {HTMLElement} */
export function submit(label) {
  return h("button", { className: "primary" }, label);
}

/**
 * A form that shows its own errors, and is not sent twice at once.
 * @param {(values: Record<string, string>) => Promise<unknown>} send
 * @param {...Child} children
 * @returns {HTMLFormElement}
 */
export function form(send, ...children) {
  const error = h("p", { className: "error", role: "alert" });
  const element = h("form", { className: "stack", method: "dialog" }, ...children, error);
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    [element.ariaBusy, error.textContent] = ["true", ""];
    const values = Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value).trim()]));
    await send(values).catch((failure) => (error.textContent = failure.message));
    element.ariaBusy = null;
  };
  return element;
}

/** @param {string} text @returns {HTMLElement} */
export function copyButton(text) {
  return button("Copy", async () => {
    // Browsers offer the clipboard only on HTTPS and on localhost.
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    return copied ? toast("Copied") : prompt("Copy this:", text);
  });
}

/** Draws the current page again. @returns {void} */
export function refresh() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
