// Making a link or a rule, with all that it can have.
import { current, go, href } from "../core/address.js";
import { toast } from "../core/actions.js";
import { domainChoices, domains, ownerChoices } from "../core/choices.js";
import { box, card, faint, heading } from "../core/dom.js";
import { checkbox, choice, text, url } from "../core/fields.js";
import { form } from "../core/form.js";
import { isAdmin, user } from "../core/session.js";
import { create, detailFields } from "../links/editor.js";
import { identity } from "../links/model.js";

/** @type {Record<string, {title: string, name: string, source: string, destination: string}>} */
const KINDS = {
  link: {
    title: "New link",
    name: "Alias",
    source: "Without one, the code is random.",
    destination: "",
  },
  pattern: {
    title: "New pattern rule",
    name: "Pattern",
    source: "As in blog/:year/*, where :year is one segment of the path and * is the rest.",
    destination: "It can use what was matched, as in https://example.org/:year/:splat.",
  },
  regex: {
    title: "New regex rule",
    name: "Regular expression",
    source: "It is tried on the path with its first slash, as in ^/p/(\\d+)$.",
    destination: "It can use the groups, as in https://example.org/products/$1.",
  },
};

/** @returns {Promise<import("../main.js").Page>} */
export async function newLinkPage() {
  const kind = ["pattern", "regex"].find((name) => name === current().query.get("kind")) ?? "link";
  const words = KINDS[kind];
  const isRule = kind !== "link";
  const usable = (await domains()).filter(
    (domain) => !isRule || isAdmin() || domain.owner === user.owner,
  );
  if (usable.length === 0) {
    return {
      content: [
        heading(words.title, ""),
        card("", faint("Rules need a domain of your own. An admin can give you one.")),
      ],
    };
  }
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async (submission) => {
    const link = await create(submission, isRule ? { [kind]: true } : {});
    toast(isRule ? "The rule is made." : `${link.short_url} is made.`);
    go(href("link", { ...identity(link), tab: "settings" }));
  };
  const editor = form(
    { action: isRule ? "Make the rule" : "Make the link", draft: `new ${kind}`, send },
    url("long_url", "Destination", { required: !isRule, hint: words.destination }),
    box(
      "line",
      choice("domain", "Domain", domainChoices(usable)),
      text("custom_alias", words.name, { required: isRule, hint: words.source }),
      isAdmin() && choice("owner", "Owner", await ownerChoices("The domain's, or your own")),
    ),
    isRule
      ? checkbox("ignore_case", "Match in any letter case")
      : checkbox("unguessable", "With no alias, make a long code that nobody can guess"),
    ...detailFields(),
  );
  return { content: [heading(words.title, ""), card("", editor)] };
}
