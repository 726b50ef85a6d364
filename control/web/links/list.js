// The rows of a list of links, with their selection. How many are shown, and which are selected, is in the address.
import { button, copyButton } from "../core/actions.js";
import { amend, current, parameters } from "../core/address.js";
import { get } from "../core/api.js";
import { box, faint, fill, h } from "../core/dom.js";
import { counted, number } from "../core/format.js";
import { panel } from "../core/panel.js";
import { canEdit, isAdmin, user } from "../core/session.js";
import { bulkButtons } from "./bulk.js";
import {
  destinationText,
  identity,
  isRule,
  linkAnchor,
  source,
  statusBadge,
  tagAnchors,
  traits,
} from "./model.js";

/** @typedef {import("./model.js").Link} Link */
/** @typedef {import("../core/api.js").Item} Item */

const PAGE_ROWS = 50;
/** As many as one request can change. */
const SELECTED_MAX = 1000;
const ALL = "all";

/** What a change of filters takes out of the address. */
export const LIST_STATE = { rows: null, selected: null };

/** @type {(link: Link) => string} */
const keyOf = (link) => String(parameters(identity(link)));

/** @type {() => string[]} */
const selected = () => current().query.getAll("selected");

export class LinkList {
  /** @type {Link[]} */
  #links = [];
  #cursor = "";
  #bar = h("div", { className: "row selection" });
  #panel = panel(() => this.#draw());
  #isExtending = false;
  #latest = 0;
  #settings;

  /**
   * @param {object} settings
   * @param {() => Item} settings.criteria
   * @param {() => Item} settings.order
   * @param {() => import("../core/dom.js").Child} settings.empty
   * @param {boolean} [settings.isNumbered]
   */
  constructor(settings) {
    this.#settings = settings;
    this.element = this.#panel.element;
    this.load = this.#panel.load;
  }

  /** @returns {Promise<import("../core/dom.js").Child[]>} */
  async #draw() {
    const mine = ++this.#latest;
    const wanted = Number(current().query.get("rows")) || PAGE_ROWS;
    const query = { ...this.#settings.criteria(), ...this.#settings.order() };
    let links = this.#isExtending ? this.#links : [];
    let cursor = this.#isExtending ? this.#cursor : "";
    this.#isExtending = false;
    do {
      const page = await get("links", {
        ...query,
        cursor,
        limit: Math.max(wanted - links.length, 1),
      });
      links = [...links, ...page.links];
      cursor = page.next_cursor ?? "";
    } while (cursor && links.length < wanted);
    if (mine !== this.#latest) return [];
    this.#links = links;
    this.#cursor = cursor;
    if (links.length === 0) return [this.#settings.empty()];
    const rows = h("ol", { className: "links" }, ...links.map((link, at) => this.#row(link, at)));
    this.#showSelection(rows);
    const count = faint(
      `${cursor ? "The first " : ""}${counted(links.length, this.#settings.isNumbered ? "rule" : "link")}`,
    );
    return [
      canEdit() && this.#bar,
      rows,
      box("row apart", count, cursor && button("Show more", () => this.#extend())),
    ];
  }

  /** @returns {Promise<void>} */
  async #extend() {
    const shown = this.#links.length;
    amend({ rows: shown + PAGE_ROWS });
    this.#isExtending = true;
    await this.load();
    const first = this.element.querySelectorAll("a.source")[shown];
    if (first instanceof HTMLElement) first.focus();
  }

  /**
   * @param {Link} link
   * @param {number} at
   * @returns {HTMLElement}
   */
  #row(link, at) {
    const tick = h("input", {
      type: "checkbox",
      value: keyOf(link),
      ariaLabel: `Select ${source(link)}`,
      "data-key": `select ${keyOf(link)}`,
    });
    tick.onchange = () => {
      const ticked = [...this.element.querySelectorAll(".links input:checked")];
      this.#select(ticked.flatMap((it) => (it instanceof HTMLInputElement ? it.value : [])));
    };
    const labels = [
      ...traits(link),
      ...tagAnchors(link),
      isAdmin() &&
        link.owner !== user.owner &&
        h("span", { className: "faint" }, `of ${link.owner}`),
    ];
    return h(
      "li",
      {},
      canEdit() && h("label", { className: "tick" }, tick),
      this.#settings.isNumbered && h("span", { className: "faint" }, number(at + 1)),
      box(
        "what",
        linkAnchor(link),
        h(
          "p",
          { className: "faint clip" },
          link.title && h("strong", {}, `${link.title} · `),
          destinationText(link),
        ),
        box("row labels", ...labels),
      ),
      box(
        "state",
        statusBadge(link),
        h("span", { className: "clicks" }, counted(link.total_clicks, "click")),
        !isRule(link) && copyButton(link.short_url, source(link)),
      ),
    );
  }

  /**
   * @param {string[]} keys
   * @returns {void}
   */
  #select(keys) {
    amend({ selected: keys.slice(0, SELECTED_MAX) });
    this.#showSelection(this.element);
  }

  /**
   * Only what is shown counts as selected, so an address cannot have a link changed unseen.
   * @param {HTMLElement} rows
   * @returns {void}
   */
  #showSelection(rows) {
    const keys = new Set(selected());
    const isAll = keys.has(ALL);
    const chosen = this.#links.filter((link) => isAll || keys.has(keyOf(link)));
    for (const tick of rows.querySelectorAll("li input")) {
      if (tick instanceof HTMLInputElement) tick.checked = isAll || keys.has(tick.value);
    }
    const isEveryRow =
      chosen.length === Math.min(this.#links.length, isAll ? Infinity : SELECTED_MAX);
    const all = h("input", {
      type: "checkbox",
      checked: isEveryRow,
      indeterminate: chosen.length > 0 && !isEveryRow,
      "data-key": "select all",
    });
    all.onchange = () => this.#select(all.checked ? this.#links.map(keyOf) : []);
    const label = isAll
      ? "All links that match are selected"
      : chosen.length > 0
        ? `${number(chosen.length)} selected`
        : "Select all";
    const which = isAll ? { where: this.#where() } : { links: chosen.map(identity) };
    const onChanged = () => {
      amend({ selected: null });
      return this.load();
    };
    this.#bar.classList.toggle("in-use", chosen.length > 0);
    fill(
      this.#bar,
      h("label", { className: "check" }, all, label),
      isEveryRow &&
        !isAll &&
        this.#cursor &&
        button("Select all that match", () => this.#select([ALL])),
      ...(chosen.length > 0 ? bulkButtons({ which, onChanged }) : []),
    );
  }

  /** @returns {Item} The criteria as JSON has them. */
  #where() {
    const typed = Object.entries(this.#settings.criteria()).filter(([, value]) => value);
    return Object.fromEntries(
      typed.map(([name, value]) => [
        name,
        ["rule", "unused"].includes(name) ? value === "true" : value,
      ]),
    );
  }
}
