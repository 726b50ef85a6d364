// The top of a link's page: what it is, what state it is in, and the buttons that change that.
import { button, copyButton, toast } from "../core/actions.js";
import { go, href } from "../core/address.js";
import { Problem, call, get } from "../core/api.js";
import { confirmed } from "../core/dialog.js";
import { anchor, box, code, faint, h, notice } from "../core/dom.js";
import { instant, readable } from "../core/format.js";
import { Mistake } from "../core/messages.js";
import { canEdit, isAdmin } from "../core/session.js";
import {
  cautionNotice,
  destinationText,
  endpoint,
  identity,
  isRule,
  source,
  statusBadge,
  tagAnchors,
  traits,
} from "./model.js";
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
  /** @type {(status: string, shown: Link) => Promise<Link>} A change that was not seen is never overwritten. */
  const put = async (status, shown) => {
    try {
      const newer = await call("PUT", path, {
        query,
        body: { status },
        headers: { "If-Match": `"${shown.version}"` },
      });
      onChanged(newer);
      return newer;
    } catch (error) {
      if (!(error instanceof Problem) || error.status !== 412) throw error;
      onChanged(await get(endpoint(identity(link)).path, query));
      throw new Mistake(
        "",
        "Nothing was done, because this link has been changed meanwhile. The page now shows it as it is.",
      );
    }
  };
  const before = ["disabled", "blocked"].includes(link.own_status) ? link.own_status : "active";
  const change = (/** @type {string} */ status, /** @type {string} */ outcome) => async () => {
    const changed = await put(status, link);
    toast(`${source(link)} ${outcome}.`, () => put(before, changed));
  };
  return [
    before === "active" && button("Disable", change("disabled", "is disabled"), { key: "switch" }),
    before === "disabled" &&
      button("Enable", change("active", "is no longer disabled"), { key: "switch" }),
    before === "blocked" &&
      button("Lift the block", change("active", "no longer has a block of its own"), {
        key: "block",
      }),
    before !== "blocked" &&
      isAdmin() &&
      button("Block", change("blocked", "is blocked"), { key: "block", className: "danger" }),
  ];
}

/**
 * @param {Link} link
 * @returns {Promise<void>}
 */
async function remove(link) {
  const { path, query } = endpoint(identity(link));
  const consequence = isRule(link)
    ? "Its paths will go to other rules, or not be found."
    : "Its visitors will be told that it is gone.";
  if (
    await confirmed(
      `Delete ${source(link)}?`,
      `${consequence} This cannot be undone.`,
      "Delete it",
      () => call("DELETE", path, { query }),
    )
  ) {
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
  const takedown = isAdmin()
    ? anchor(href("abuse"), "See the takedowns")
    : "Only an admin can lift that.";
  return [
    link.taken_down_host &&
      notice(
        "bad",
        says(
          `It leads to ${link.taken_down_host}, which is taken down, so every visitor is refused. By itself it is ${link.own_status}. `,
          takedown,
        ),
      ),
    link.own_status === "blocked" &&
      notice("bad", says("An admin has blocked it, and only an admin can change it.")),
    link.own_status === "scheduled" &&
      notice("warning", says(`It is not found until ${instant(link.starts_at)}.`)),
    cautionNotice(link),
    link.set &&
      notice(
        "warning",
        says(
          `It comes from the synced set "${link.set}". The next sync undoes any change that is made here.`,
        ),
      ),
  ];
}

/**
 * @param {Link} link
 * @param {(link: Link) => void} onChanged
 * @returns {import("../core/dom.js").Child[]}
 */
export function linkHeader(link, onChanged) {
  const facts = [
    `Made ${instant(link.created_at)}`,
    isAdmin() && `owned by ${link.owner}`,
    link.expires_at && `expiry ${instant(link.expires_at)}`,
  ];
  return [
    box(
      "heading",
      box(
        "titles",
        h("h1", {}, link.title ?? source(link)),
        h("p", {}, code(isRule(link) ? source(link) : readable(link.short_url))),
        h("p", { className: "faint" }, `→ ${destinationText(link)}`),
        box("row labels", statusBadge(link), ...traits(link), ...tagAnchors(link)),
        faint(facts.filter(Boolean).join(", ")),
      ),
      box(
        "row",
        ...(isRule(link)
          ? []
          : [copyButton(link.short_url), button("QR code", () => showQrCode(link))]),
        ...(canChange(link)
          ? [
              ...stateButtons(link, onChanged),
              button("Delete", () => remove(link), { className: "danger" }),
            ]
          : []),
      ),
    ),
    ...notices(link),
  ];
}
