// The rules, in the order in which engines try them.
import { href, pick } from "../core/address.js";
import { anchor, box, card, faint, heading } from "../core/dom.js";
import { Filters } from "../core/filters.js";
import { canEdit, user } from "../core/session.js";
import { LIST_STATE, LinkList } from "../links/list.js";
import { trialCard } from "../links/trial.js";

const ORDER =
  "A link wins over every rule. Of the rules that match, the first here wins: those from an ordered file by their line, " +
  "then those of the closest domain, then the longest. Rules from a server's configuration run last.";

/** @returns {import("../main.js").Page} */
export function rulesPage() {
  const chosen = () => pick(["q", "domain", "tag", "owner"]);
  const list = new LinkList({
    criteria: () => ({ ...chosen(), rule: "true" }),
    order: () => ({ sort: "rule_order" }),
    empty: () =>
      faint(
        Object.keys(chosen()).length > 0
          ? "No rule matches."
          : "There are no rules yet. One rule, such as blog/*, redirects many paths.",
      ),
    isNumbered: true,
  });
  const filters = new Filters(list.load, LIST_STATE);
  const adding = canEdit()
    ? ["pattern", "regex"].map((kind) =>
        anchor(href("new", { kind }), `New ${kind} rule`, "button"),
      )
    : [];
  return {
    content: [
      heading("Rules", ORDER, ...adding),
      card(
        "",
        box("line filters", filters.typed("q", "Search", { type: "search" }), ...filters.scope()),
        list.element,
      ),
      trialCard(user.domains?.[0] ? `https://${user.domains[0]}/` : user.public_url),
    ],
    load() {
      filters.show();
      return list.load();
    },
  };
}
