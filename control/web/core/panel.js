// A part of a page that loads by itself, so that its failure takes nothing else with it.
import { button } from "./actions.js";
import { box, faint, fill, h, notice } from "./dom.js";
import { describe } from "./messages.js";

/**
 * @typedef {object} Panel
 * @property {HTMLElement} element
 * @property {() => Promise<void>} load Of loads that overlap, the last to begin is shown.
 */

/**
 * @param {() => Promise<import("./dom.js").Child[]>} draw
 * @returns {Panel}
 */
export function panel(draw) {
  const element = box("stack panel", faint("Loading…"));
  let latest = 0;
  const load = async () => {
    const mine = ++latest;
    element.ariaBusy = "true";
    const children = await draw().catch((error) => [
      notice("bad", h("p", { role: "alert" }, describe(error).text), button("Try again", load)),
    ]);
    if (mine !== latest) return;
    fill(element, ...children);
    element.ariaBusy = null;
  };
  return { element, load };
}

/**
 * Loads it again and again while it is on the page, and the page in view.
 * @param {Panel} shown
 * @param {number} everyMs
 * @returns {void}
 */
export function keepFresh(shown, everyMs) {
  setTimeout(async () => {
    if (!shown.element.isConnected) return;
    shown.element.classList.add("quiet");
    if (!document.hidden && !document.querySelector("dialog[open]")) await shown.load();
    keepFresh(shown, everyMs);
  }, everyMs);
}
