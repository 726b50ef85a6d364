// The first page: shortening, and the list of links.
import { href, pick } from "../core/address.js";
import { domainChoices, domains } from "../core/choices.js";
import { anchor, box, card, code, faint, h, heading, section } from "../core/dom.js";
import { choice, moment, text, url } from "../core/fields.js";
import { Filters } from "../core/filters.js";
import { form } from "../core/form.js";
import { TIME_ZONE } from "../core/format.js";
import { canEdit } from "../core/session.js";
import { create, describingFields, madeNotice } from "../links/editor.js";
import { LIST_STATE, LinkList } from "../links/list.js";

export const CRITERIA = [
  "q",
  "domain",
  "tag",
  "owner",
  "status",
  "rule",
  "unused",
  "created_from",
  "created_to",
];

/** @type {[string, string][]} Each is a member to sort by, and perhaps a direction. */
const ORDERS = [
  ["", "Newest first"],
  ["created_at asc", "Oldest first"],
  ["total_clicks", "Most clicked"],
  ["total_clicks asc", "Least clicked"],
  ["updated_at", "Last changed"],
  ["expires_at", "First to expire"],
  ["short_code", "Code, A to Z"],
  ["title", "Title, A to Z"],
  ["long_url", "Destination, A to Z"],
];

/** @returns {Record<string, string>} The address has days in the person's time zone, and the API takes instants. */
export function criteria() {
  const all = pick(CRITERIA);
  for (const [name, clock] of [
    ["created_from", "00:00"],
    ["created_to", "24:00"],
  ]) {
    const instant = new Date(`${all[name]}T${clock}`);
    if (instant.getFullYear() >= 1971) all[name] = instant.toISOString();
    else delete all[name];
  }
  return all;
}

/**
 * @param {() => unknown} onMade
 * @returns {Promise<HTMLElement>}
 */
async function shortener(onMade) {
  const choices = domainChoices(await domains());
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async (submission) => {
    const link = await create(submission);
    onMade();
    return madeNotice(link);
  };
  return card(
    "",
    form(
      { action: "Shorten", draft: "new link", isOneLine: true, send },
      url("long_url", "Long URL", {
        required: true,
        placeholder: "https://example.org/a/long/page",
      }),
      choices.length > 1 && choice("domain", "Domain", choices),
      section(
        "Alias, title, tags and expiry",
        false,
        box(
          "line",
          text("custom_alias", "Alias", { hint: "Without one, the code is random." }),
          ...describingFields(),
        ),
        moment("expires_at", "Expires", { isEnd: true }),
        h("p", {}, anchor(href("new"), "Go on to routes, limits, passwords and UTM fields")),
      ),
    ),
  );
}

/** @returns {HTMLElement} */
function firstSteps() {
  if (!canEdit()) {
    return faint("There are no links yet. They will be listed here once an editor has made some.");
  }
  return box(
    "stack welcome",
    h("h2", {}, "There are no links yet"),
    h(
      "ol",
      {},
      h("li", {}, "Paste a long URL above, and press Shorten."),
      h(
        "li",
        {},
        "To bring links along from a spreadsheet, another shortener or a web server, ",
        anchor(href("import"), "import a file"),
        ".",
      ),
      h(
        "li",
        {},
        "To have short links under a name of your own, see ",
        anchor(href("domains"), "the domains"),
        ".",
      ),
      h(
        "li",
        {},
        "From a terminal, run ",
        code("carom shorten URL"),
        ". From a program, use ",
        anchor(href("api"), "the API"),
        ".",
      ),
    ),
  );
}

/** @returns {Promise<import("../main.js").Page>} */
export async function linksPage() {
  const order = () => {
    const [sort, direction] = (pick(["sort"]).sort ?? "").split(" ");
    return { sort, order: direction };
  };
  const noMatch = () => box("row", faint("No link matches."), anchor(href(""), "Show all links"));
  const list = new LinkList({
    criteria,
    order,
    empty: () => (Object.keys(criteria()).length > 0 ? noMatch() : firstSteps()),
  });
  const toOverview = anchor("", "Their clicks", "button");
  const toExport = anchor("", "Export them", "button");
  const load = () => {
    filters.show();
    toOverview.href = href("overview", pick(CRITERIA));
    toExport.href = href("export", pick(CRITERIA));
    return list.load();
  };
  const filters = new Filters(load, LIST_STATE);
  const states = ["active", "scheduled", "expired", "disabled", "blocked"].map(
    (state) => /** @type {[string, string]} */ ([state, state]),
  );
  const rarer = section(
    "Filters",
    Object.keys(pick(CRITERIA)).some((name) => name !== "q"),
    box(
      "line filters",
      ...filters.scope(),
      filters.choice("status", "Status", [["", "Any"], ...states]),
      filters.choice("rule", "Kind", [
        ["", "Links and rules"],
        ["false", "Only links"],
        ["true", "Only rules"],
      ]),
      filters.choice("unused", "Use", [
        ["", "Any"],
        ["true", "Never asked for"],
      ]),
      filters.typed("created_from", "Made from", { type: "date", title: TIME_ZONE }),
      filters.typed("created_to", "Made until", { type: "date", title: TIME_ZONE }),
    ),
  );
  const search = filters.typed("q", "Search", {
    type: "search",
    placeholder: "Words, a code or a short URL",
  });
  search.classList.add("wide");
  const content = [
    heading(
      "Links",
      "",
      toOverview,
      toExport,
      canEdit() && anchor(href("new"), "New link", "button primary"),
    ),
    canEdit() && (await shortener(list.load)),
    card(
      "",
      box("line filters", search, filters.choice("sort", "Order", ORDERS)),
      rarer,
      list.element,
    ),
  ];
  return {
    content,
    load() {
      if (Object.keys(pick(CRITERIA)).some((name) => name !== "q")) {
        rarer.toggleAttribute("open", true);
      }
      return load();
    },
  };
}
