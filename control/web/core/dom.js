// Building pages. Strings only ever become text nodes, so nothing that anyone has typed can be markup.

/** @typedef {Node | string | number | false | null | undefined} Child */

let lastId = 0;

/** @returns {string} */
export function newId() {
  return `e${++lastId}`;
}

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
function shown(children) {
  const present = children.filter((child) => child || child === 0);
  return present.map((child) => (child instanceof Node ? child : String(child)));
}

/**
 * A name with a hyphen is an attribute, and any other a property.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> & Record<`${string}-${string}`, string>} properties
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (name.includes("-")) element.setAttribute(name, String(value));
    else Reflect.set(element, name, value);
  }
  element.append(...shown(children));
  return element;
}

/**
 * Replaces what `container` holds. The focus stays on the element with the same `data-key`, or else
 * on the container, so that a keyboard never has to start from the top again.
 * @param {HTMLElement} container
 * @param {...Child} children
 * @returns {void}
 */
export function fill(container, ...children) {
  const focused = document.activeElement;
  const hadFocus = focused instanceof HTMLElement && container.contains(focused);
  container.replaceChildren(...shown(children));
  if (!hadFocus) return;
  const successor = focused.isConnected ? focused : withKey(container, focused.dataset.key);
  if (!successor) container.tabIndex = -1;
  (successor ?? container).focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} container
 * @param {string | undefined} key
 * @returns {HTMLElement | null}
 */
export function withKey(container, key) {
  return key ? container.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
}

/**
 * @param {string} className
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function box(className, ...children) {
  return h("div", { className }, ...children);
}

/**
 * @param {string} title
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function card(title, ...children) {
  return h("section", { className: "card" }, title && h("h2", {}, title), ...children);
}

/**
 * A page's title, what it is for, and what can be done on it.
 * @param {string} title
 * @param {string} purpose
 * @param {...Child} actions
 * @returns {HTMLElement}
 */
export function heading(title, purpose, ...actions) {
  return box(
    "heading",
    box("titles", h("h1", {}, title), purpose && faint(purpose)),
    box("row", ...actions),
  );
}

/**
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function faint(...children) {
  return h("p", { className: "faint" }, ...children);
}

/**
 * @param {"good" | "warning" | "bad"} tone
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function notice(tone, ...children) {
  return box(`notice ${tone}`, ...children);
}

/**
 * @param {string} text
 * @param {"good" | "warning" | "bad" | ""} [tone]
 * @returns {HTMLElement}
 */
export function badge(text, tone = "") {
  return h("span", { className: `badge ${tone}` }, text);
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function code(text) {
  return h("code", {}, text);
}

/**
 * @param {string} href
 * @param {Child} label
 * @param {string} [className]
 * @returns {HTMLAnchorElement}
 */
export function anchor(href, label, className = "") {
  return h("a", { href, className, "data-key": href }, label);
}

/**
 * @param {string} title
 * @param {boolean} isOpen
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function section(title, isOpen, ...children) {
  return h("details", { open: isOpen }, h("summary", {}, title), box("stack", ...children));
}

/**
 * On a phone each row becomes a block, with its column's name beside each cell. The last column may
 * have no name, for buttons.
 * @param {string[]} names
 * @param {Child[][]} rows
 * @param {string} empty What stands in its place if there are no rows.
 * @returns {HTMLElement}
 */
export function table(names, rows, empty) {
  if (rows.length === 0) return faint(empty);
  const title = (/** @type {string} */ name) =>
    h("th", { scope: "col" }, name || h("span", { className: "unseen" }, "Actions"));
  const cell = (/** @type {Child} */ content, /** @type {number} */ at) =>
    h("td", { "data-label": names[at] }, box("", content));
  const body = h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map(cell))));
  return h("table", {}, h("thead", {}, h("tr", {}, ...names.map(title))), body);
}

/**
 * @param {Record<string, Child>} values By their names.
 * @returns {HTMLElement}
 */
export function figures(values) {
  const given = Object.entries(values).filter(
    ([, value]) => value !== undefined && value !== false,
  );
  return h(
    "dl",
    { className: "figures" },
    ...given.map(([name, value]) => box("", h("dt", {}, name), h("dd", {}, value))),
  );
}
