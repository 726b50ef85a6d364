// The frame around every page: the menu, and choosing the page by the address.
import { button } from "./core/actions.js";
import { current, href } from "./core/address.js";
import { anchor, box, card, faint, fill, h, heading, withKey } from "./core/dom.js";
import { labelled, select } from "./core/fields.js";
import { describe } from "./core/messages.js";
import {
  canEdit,
  hasAllDomains,
  isAdmin,
  resume,
  signInPage,
  signOut,
  switchTo,
  user,
} from "./core/session.js";
import { abusePage } from "./pages/abuse.js";
import { auditPage } from "./pages/audit.js";
import { domainPage, domainsPage } from "./pages/domains.js";
import { enginesPage } from "./pages/engines.js";
import { exportPage } from "./pages/export.js";
import { importPage } from "./pages/import.js";
import { keysPage } from "./pages/keys.js";
import { linkPage } from "./pages/link.js";
import { linksPage } from "./pages/links.js";
import { newLinkPage } from "./pages/new.js";
import { overviewPage } from "./pages/overview.js";
import { ownersPage } from "./pages/owners.js";
import { referencePage } from "./pages/reference.js";
import { rulesPage } from "./pages/rules.js";
import { syncsPage } from "./pages/syncs.js";
import { tagsPage } from "./pages/tags.js";
import { webhookPage, webhooksPage } from "./pages/webhooks.js";

/**
 * @typedef {object} Page
 * @property {import("./core/dom.js").Child[]} content
 * @property {() => Promise<unknown>} [load] It runs once the content is shown, and again whenever the address changes.
 */

/**
 * @typedef {object} Entry
 * @property {() => Page | Promise<Page>} draw
 * @property {string} [label] In the menu.
 * @property {string} [group] It starts this group of the menu.
 * @property {string} [under] The page in the menu that it belongs to.
 * @property {string[]} [subject] Another value for one of these parameters makes it another page.
 * @property {() => boolean} [isAllowed]
 */

const editsAllDomains = () => canEdit() && hasAllDomains();

/** @type {Record<string, Entry>} */
const PAGES = {
  "": { label: "Links", draw: linksPage },
  link: { under: "", subject: ["code", "domain", "query", "pattern", "regex"], draw: linkPage },
  new: { under: "", subject: ["kind"], isAllowed: canEdit, draw: newLinkPage },
  overview: { label: "Overview", draw: overviewPage },
  rules: { label: "Rules", draw: rulesPage },
  tags: { label: "Tags", draw: tagsPage },
  domains: { label: "Domains", draw: domainsPage },
  domain: { under: "domains", subject: ["name"], draw: domainPage },
  import: { group: "Data", label: "Import", isAllowed: canEdit, draw: importPage },
  syncs: { group: "Data", label: "Syncs", isAllowed: hasAllDomains, draw: syncsPage },
  export: { group: "Data", label: "Export", draw: exportPage },
  webhooks: { group: "Data", label: "Webhooks", isAllowed: editsAllDomains, draw: webhooksPage },
  webhook: { under: "webhooks", subject: ["id"], isAllowed: editsAllDomains, draw: webhookPage },
  api: { group: "Data", label: "API", draw: referencePage },
  abuse: { group: "Admin", label: "Abuse", isAllowed: isAdmin, draw: abusePage },
  owners: { group: "Admin", label: "Owners", isAllowed: isAdmin, draw: ownersPage },
  keys: { group: "Admin", label: "Keys and people", isAllowed: isAdmin, draw: keysPage },
  audit: { group: "Admin", label: "Audit trail", isAllowed: isAdmin, draw: auditPage },
  engines: { group: "Admin", label: "Engines", isAllowed: isAdmin, draw: enginesPage },
};

const header = document.getElementsByTagName("header")[0];
const main = document.getElementsByTagName("main")[0];
const nav = h("nav", { id: "menu", ariaLabel: "Pages" });
const menuButton = h(
  "button",
  { type: "button", className: "menu", ariaExpanded: "false", "aria-controls": "menu" },
  "Menu",
);

/** @type {{identity: string, page: Page}?} */
let shown = null;
let latest = 0;

/** @returns {void} */
function drawMenu() {
  const listed = Object.entries(PAGES).filter(
    ([, entry]) => entry.label && (entry.isAllowed?.() ?? true),
  );
  const items = listed.flatMap(([name, { label, group }], at) => [
    group !== listed[at - 1]?.[1].group && faint(group),
    anchor(href(name), label),
  ]);
  const owners = select(
    user.owners.map((owner) => [owner, owner]),
    user.owner,
  );
  owners.onchange = () => switchTo(owners.value);
  const who = faint(
    `Signed in as ${user.name}${isAdmin() ? "" : `, ${user.role} of ${user.owner}`}`,
  );
  fill(
    nav,
    ...items,
    box(
      "stack account",
      !isAdmin() && user.owners.length > 1 && labelled("Owner", owners),
      who,
      button("Sign out", signOut),
    ),
  );
  menuButton.onclick = () => (menuButton.ariaExpanded = String(menuButton.ariaExpanded !== "true"));
  nav.onclick = ({ target }) => {
    if (!(target instanceof HTMLAnchorElement)) return;
    menuButton.ariaExpanded = "false";
    // The address does not change, and the person expects to see what is new.
    if (target.hash === location.hash) shown?.page.load?.();
  };
  header.prepend(
    h(
      "button",
      { type: "button", className: "skip", onclick: () => main.focus() },
      "Skip to the page",
    ),
  );
  header.append(menuButton, nav);
  document.body.classList.add("signed-in");
}

/**
 * @param {string} title
 * @param {string} text
 * @param {...import("./core/dom.js").Child} actions
 * @returns {Page}
 */
function deadEnd(title, text, ...actions) {
  return {
    content: [
      heading(title, ""),
      card("", h("p", {}, text), box("row", ...actions, anchor(href(""), "Go to the links"))),
    ],
  };
}

/**
 * @param {Entry | undefined} entry
 * @returns {Promise<Page>}
 */
async function draw(entry) {
  if (!entry) return deadEnd("There is no such page", "Its address may be mistyped.");
  if (entry.isAllowed?.() === false) {
    return deadEnd("This page is not for your role", "An admin can give you another.");
  }
  try {
    return await entry.draw();
  } catch (error) {
    const again = () => {
      shown = null;
      return show();
    };
    return deadEnd("This page cannot be shown", describe(error).text, button("Try again", again));
  }
}

/** @returns {{ name: string, entry: (typeof PAGES)[string] | undefined, identity: string }} */
function addressed() {
  const { page: name, query } = current();
  const entry = Object.hasOwn(PAGES, name) ? PAGES[name] : undefined;
  return {
    name,
    entry,
    identity: JSON.stringify([name, entry?.subject?.map((parameter) => query.get(parameter))]),
  };
}

/** @returns {Promise<void>} */
async function show() {
  const mine = ++latest;
  const { name, entry, identity } = addressed();
  const place = history.state;
  main.ariaBusy = "true";
  if (shown?.identity !== identity) {
    const page = await draw(entry);
    if (mine !== latest) return;
    shown = { identity, page };
    document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
    main.focus({ preventScroll: true });
    fill(main, ...page.content);
    scrollTo(0, 0);
    document.title = `${main.querySelector("h1")?.textContent} · carom`;
    for (const item of nav.querySelectorAll("a")) {
      item.ariaCurrent = item.hash === href(entry?.under ?? name) ? "page" : null;
    }
  }
  await shown.page.load?.();
  if (mine !== latest) return;
  if (place) {
    withKey(main, place.focus)?.focus({ preventScroll: true });
    scrollTo(0, place.scrollY);
  }
  main.ariaBusy = null;
}

/**
 * For Back. The browser would restore it before the page has its rows.
 * @returns {void}
 */
function notePlace() {
  const focus =
    document.activeElement instanceof HTMLElement ? document.activeElement.dataset.key : undefined;
  // A scroll can end after the address has changed, and before `hashchange` says so.
  if (!main.ariaBusy && shown?.identity === addressed().identity) {
    history.replaceState({ scrollY, focus }, "");
  }
}

/** @returns {Promise<void>} */
async function start() {
  try {
    if (await resume()) {
      drawMenu();
      addEventListener("hashchange", show);
      return await show();
    }
    document.title = "Sign in · carom";
    fill(main, await signInPage(start));
    main.querySelector("input")?.focus();
  } catch (error) {
    fill(
      main,
      heading("carom is out of reach", ""),
      card("", h("p", {}, describe(error).text), box("row", button("Try again", start))),
    );
  }
  main.ariaBusy = null;
}

history.scrollRestoration = "manual";
addEventListener("scrollend", notePlace);
addEventListener(
  "click",
  (event) => event.target instanceof Element && event.target.closest("a") && notePlace(),
  true,
);
await start();
