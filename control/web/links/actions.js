// The top of a link's page: what it is, what state it is in, and the buttons that change that.
import { button, copyButton, toast } from "../core/actions.js";
import { go, href } from "../core/address.js";
import { call } from "../core/api.js";
import { confirmed } from "../core/dialog.js";
import { anchor, box, code, faint, h, notice } from "../core/dom.js";
import { instant, readable } from "../core/format.js";
import { canEdit, isAdmin } from "../core/session.js";
import { destinationText, endpoint, identity, isRule, source, statusBadge, tagAnchors, traits } from "./model.js";
import { showQrCode } from "./qr.js";

/** @typedef {import("./model.js").Link} Link */

/**
 * @param {Link} link
 * @returns {boolean}
 */
export function canChange(link) {
  return link.own_status === "blocked" ? isAdmin() : canEdit();
}

/**
 * @param {Link} link
 * @param {(link: Link) => void} onChanged
 * @returns {(HTMLElement | false)[]}
 */
function stateButtons(link, onChanged) {
  const { path, query } = endpoint(identity(link), "/status");
  const put = async (/** @type {string} */ status) => onChanged(await call("PUT", path, { query, body: { status } }));
  const before = ["disabled", "blocked"].includes(link.own_status) ? link.own_status : "active";
  const change = (/** @type {string} */ status, /** @type {string} */ outcome) => async () => {
    await put(status);
    toast(outcome, () => put(before));
  };
  return [
    before === "active" && button("Disable", change("disabled", "It is disabled."), { key: "switch" }),
    before === "disabled" && button("Enable", change("active", "It is no longer disabled."), { key: "switch" }),
    before === "blocked" && button("Lift the block", change("active", "Its own block is lifted."), { key: "block" }),
    before !== "blocked" && isAdmin() && button("Block", change("blocked", "It is blocked."), { key: "block", className: "danger" }),
  ];
}

/**
 * @param {Link} link
 * @returns {Promise<void>}
 */
async function remove(link) {
  const { path, query } = endpoint(identity(link));
  const consequence = isRule(link) ? "Its paths will go to other rules, or not be found." : "Its visitors will be told that it is gone.";
  if (await confirmed(`Delete ${source(link)}?`, `${consequence} This cannot be undone.`, "Delete it", () => call("DELETE", path, { query }))) {
    toast(`${source(link)} is deleted.`);
    go(href(isRule(link) ? "rules" : ""));
  }
}

/**
 * @param {Link} link
 * @returns {(HTMLElement | false)[]}
 */
function notices(link) {
  const says = (/** @type {import("../core/dom.js").Child[]} */ ...text) => h("p", {}, ...text);
  const takedown = isAdmin() ? anchor(href("abuse"), "See the takedowns") : "Only an admin can lift that.";
  return [
    link.taken_down_host && notice("bad", says(`It leads to ${link.taken_down_host}, which is taken down, so every visitor is refused. By itself it is ${link.own_status}. `, takedown)),
    link.own_status === "blocked" && notice("bad", says("An admin has blocked it, and only an admin can change it.")),
    link.own_status === "scheduled" && notice("warning", says(`It is not found until ${instant(link.starts_at)}.`)),
    link.set && notice("warning", says(`It comes from the synced set "${link.set}". The next sync undoes any change that is made here.`)),
  ];
}

/**
 * @param {Link} link
 * @param {(link: Link) => void} onChanged
 * @returns {import("../core/dom.js").Child[]}
 */
export function linkHeader(link, onChanged) {
  const facts = [`Made ${instant(link.created_at)}`, isAdmin() && `owned by ${link.owner}`, link.expires_at && `expiry ${instant(link.expires_at)}`];
  return [
    box("heading",
      box("titles",
        h("h1", {}, link.title ?? source(link)),
        h("p", {}, code(isRule(link) ? source(link) : readable(link.short_url))),
        h("p", { className: "faint" }, `→ ${destinationText(link)}`),
        box("row labels", statusBadge(link), ...traits(link), ...tagAnchors(link)),
        faint(facts.filter(Boolean).join(", "))),
      box("row",
        ...(isRule(link) ? [] : [copyButton(link.short_url), button("QR code", () => showQrCode(link))]),
        ...(canChange(link) ? [...stateButtons(link, onChanged), button("Delete", () => remove(link), { className: "danger" })] : []))),
    ...notices(link),
  ];
}
