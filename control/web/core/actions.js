// Buttons that do something: each acts once, shows that it is busy, and says what has come of it.
import { box, h } from "./dom.js";
import { describe } from "./messages.js";

const TOAST_MS = 6000;

// By the second click of two, another item's button may stand where the first one was.
addEventListener("click", (event) => event.detail > 1 && isOnButton(event) && swallow(event), true);
addEventListener(
  "keydown",
  (event) => event.repeat && event.key === "Enter" && swallow(event),
  true,
);

/**
 * @param {Event} event
 * @returns {boolean}
 */
function isOnButton(event) {
  return event.target instanceof Element && event.target.closest("button") !== null;
}

/**
 * @param {Event} event
 * @returns {void}
 */
function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * @param {string} text
 * @param {() => Promise<unknown>} [undo] With this, it stays for as long as the address does.
 * @returns {void}
 */
export function toast(text, undo) {
  const shown = show("", text, undo && button("Undo", () => undo().then(() => toast("Undone."))));
  if (undo) addEventListener("hashchange", () => shown.remove(), { once: true });
  else setTimeout(() => shown.remove(), TOAST_MS);
}

/**
 * @param {string} tone
 * @param {string} text
 * @param {HTMLElement} [action]
 * @returns {HTMLElement}
 */
function show(tone, text, action) {
  const close = h(
    "button",
    { type: "button", ariaLabel: "Close the message", onclick: () => shown.remove() },
    "×",
  );
  const shown = box(tone, h("span", {}, text), action, close);
  if (tone === "bad") addEventListener("hashchange", () => shown.remove(), { once: true });
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  // Nothing outside an open dialog can be seen or reached.
  if (dialog && tone === "bad") dialog.append(h("p", { className: "error", role: "alert" }, text));
  else document.querySelector("#toast")?.replaceChildren(shown);
  return shown;
}

/**
 * It is not disabled while it is busy, since that would take the focus from it.
 * @param {string} label
 * @param {() => unknown} act
 * @param {{className?: string, about?: string, key?: string}} [options] `about` tells it from its like in other rows.
 * @returns {HTMLButtonElement}
 */
export function button(label, act, { className = "", about = "", key = `${label} ${about}` } = {}) {
  const element = h("button", { type: "button", className, "data-key": key }, label);
  if (about) element.ariaLabel = `${label} ${about}`;
  element.onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await act();
    } catch (error) {
      show("bad", describe(error).text);
    }
    element.ariaBusy = null;
  };
  return element;
}

/**
 * Browsers offer their clipboard only on HTTPS and on localhost. Elsewhere the old command still works.
 * @param {string} text
 * @returns {Promise<boolean>}
 */
async function copy(text) {
  if (
    await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    )
  ) {
    return true;
  }
  const put = (/** @type {ClipboardEvent} */ event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", put);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", put);
  return isCopied;
}

/**
 * @param {string} text
 * @param {string} [about]
 * @returns {HTMLElement}
 */
export function copyButton(text, about = "") {
  return button(
    "Copy",
    async () => ((await copy(text)) ? toast("Copied.") : prompt("Copy this:", text)),
    { about },
  );
}

/**
 * @param {Blob} content
 * @param {string[]} words What the file's name is made of.
 * @param {string} ending
 * @returns {void}
 */
export function download(content, words, ending) {
  const name = words
    .join("-")
    .replace(/[^\p{L}\p{N}._]+/gu, "-")
    .replace(/^[-.]+|-+$/g, "")
    .slice(0, 100);
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href: url, download: `${name}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/**
 * @param {(string | number)[][]} rows
 * @returns {Blob} A spreadsheet takes none of its cells for a formula.
 */
export function csv(rows) {
  const cell = (/** @type {string | number} */ value) =>
    typeof value === "number"
      ? value
      : `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  // The mark tells Excel that it is UTF-8.
  return new Blob(["\uFEFF", ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)]);
}
