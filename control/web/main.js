// Signing in, and choosing the page by the address's fragment.
import { abusePage } from "./abuse.js";
import { domainsPage, enginesPage, importPage, keysPage, referencePage } from "./admin.js";
import { SignedOut, call } from "./api.js";
import { box, button, card, faint, field, form, h, refresh, submit } from "./dom.js";
import { linkPage } from "./link.js";
import { linksPage } from "./links.js";

/** @typedef {(user: import("./api.js").User, query: URLSearchParams) => Promise<import("./dom.js").Child[]>} Page */

/** @type {Record<string, {name?: string, roles?: string[], draw: Page}>} */
const PAGES = {
  "": { name: "Links", draw: linksPage },
  link: { draw: linkPage },
  import: { name: "Import", roles: ["admin", "editor"], draw: importPage },
  domains: { name: "Domains", roles: ["admin"], draw: domainsPage },
  abuse: { name: "Abuse", roles: ["admin"], draw: abusePage },
  keys: { name: "Keys", roles: ["admin"], draw: keysPage },
  engines: { name: "Engines", roles: ["admin"], draw: enginesPage },
  api: { name: "API", draw: referencePage },
};

const [nav, main] = [document.getElementsByTagName("nav")[0], document.getElementsByTagName("main")[0]];
let latest = 0;

/** @returns {Promise<HTMLElement>} */
async function signIn() {
  const { oidc } = await call("GET", "session/methods").catch(() => ({}));
  const single = oidc && button("Sign in with your organization", async () => location.assign("/api/v1/session/start"), "primary");
  const send = (/** @type {Record<string, string>} */ { key }) => call("POST", "session", {}, { Authorization: `Bearer ${key}` }).then(refresh);
  const help = faint("carom showed an admin key at its first start. For another, run: carom keys create me --role admin");
  return box("narrow", card("", h("h1", {}, "Sign in"), single, form(send, field("API key", "key", { type: "password", required: true }), submit("Sign in")), help));
}

/** @returns {Promise<[HTMLElement[], import("./dom.js").Child[]]>} The navigation and the page. */
async function build() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  /** @type {import("./api.js").User} */
  const user = await call("GET", "session");
  const listed = Object.entries(PAGES).filter(([, page]) => page.name && (page.roles ?? [user.role]).includes(user.role));
  const links = listed.map(([to, page]) => h("a", { href: `#/${to}`, ariaCurrent: to === path ? "page" : null }, page.name));
  const page = (Object.hasOwn(PAGES, path) ? PAGES[path] : PAGES[""]).draw(user, new URLSearchParams(query));
  const signOut = button("Sign out", () => call("DELETE", "session").then(refresh));
  return [[...links, signOut], await page.catch((error) => [card("That did not work", h("p", { className: "error" }, error.message))])];
}

/** @returns {Promise<void>} */
async function show() {
  const mine = ++latest;
  const [links, content] = await build().catch(async (error) => [[], [error instanceof SignedOut ? await signIn() : card("Control is out of reach", error.message)]]);
  if (mine !== latest) return;
  nav.replaceChildren(...links);
  main.replaceChildren(box("stack", ...content));
  document.title = `${main.querySelector("h1")?.textContent ?? "Error"} · carom`;
  (main.querySelector("input[type=password]") instanceof HTMLElement ? main.getElementsByTagName("input")[0] : main).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
await show();
