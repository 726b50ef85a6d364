// The domains, and one domain's certificate, fallbacks, pages and files.
import { button, toast } from "../core/actions.js";
import { current, go, href } from "../core/address.js";
import { Problem, call, get, pathOf } from "../core/api.js";
import { ANY_HOST, domainLabel, domains, ownerChoices } from "../core/choices.js";
import { ask, confirmed } from "../core/dialog.js";
import {
  anchor,
  badge,
  box,
  card,
  faint,
  h,
  heading,
  notice,
  section,
  table,
} from "../core/dom.js";
import { checkbox, choice, longText, text, url } from "../core/fields.js";
import { Form, form } from "../core/form.js";
import { instant } from "../core/format.js";
import { Mistake, plainly } from "../core/messages.js";
import { keepFresh, panel } from "../core/panel.js";
import { canEdit, isAdmin, user } from "../core/session.js";

/** @typedef {import("../core/api.js").Item} Item */

const CERTIFICATE_CHECK_MS = 3000;
const URLS = {
  root_url: "The bare domain goes to",
  unknown_url: "Unknown paths go to",
  expired_url: "Expired links go to",
};
const PAGES = {
  root_page: "For the bare domain",
  unknown_page: "For unknown paths (404)",
  expired_page: "For expired links (410)",
  blocked_page: "For blocked links (451)",
};
const FILES = {
  robots_txt: "robots.txt",
  apple_app_site_association: "Apple's app association",
  assetlinks: "Android's asset links",
};

/** @type {Record<string, ["good" | "warning" | "bad", string]>} */
const CERTIFICATES = {
  issued: ["good", "It has a certificate."],
  pending: ["warning", "Its certificate is being obtained."],
  waiting: ["warning", "Its certificate has to wait."],
  failed: ["bad", "Obtaining its certificate has failed."],
  expired: ["bad", "Its certificate has expired."],
};

/** @type {(domain: Item) => boolean} */
const manages = (domain) => isAdmin() || (canEdit() && domain.owner === user.owner);

/** @type {import("../core/form.js").Settings["send"]} */
async function add({ values, changed }) {
  const path = pathOf("domains", values.domain);
  const existing = await get(path).catch((error) =>
    error instanceof Problem && error.status === 404 ? null : Promise.reject(error),
  );
  if (existing || values.domain === ANY_HOST) {
    throw new Mistake("domain", "It exists already. Open it in the list to change it.");
  }
  const { name } = await call("PATCH", path, { body: { owner: changed.owner } });
  toast(`${name} is added.`);
  go(href("domain", { name }));
}

/** @returns {Promise<import("../main.js").Page>} */
export async function domainsPage() {
  const list = panel(async () => {
    const row = (/** @type {Item} */ domain) => [
      anchor(href("domain", { name: domain.name }), domainLabel(domain.name)),
      domain.owner ?? "Shared",
      domain.certificate
        ? badge(domain.certificate.state, CERTIFICATES[domain.certificate.state][0])
        : "None from carom",
      Object.entries({ fallbacks: URLS, pages: PAGES, files: FILES })
        .filter(([, names]) => Object.keys(names).some((name) => domain[name]))
        .map(([kind]) => kind)
        .join(", "),
    ];
    return [
      table(
        ["Domain", "Owner", "Certificate", "Has its own"],
        (await domains()).map(row),
        "There is no domain that you can use.",
      ),
    ];
  });
  const adding =
    isAdmin() &&
    card(
      "Add a domain",
      form(
        { action: "Add", draft: "new domain", isOneLine: true, send: add },
        text("domain", "Host name", {
          required: true,
          placeholder: "go.example.org",
          hint: "Point its DNS at the engines.",
        }),
        choice("owner", "Owner", await ownerChoices("None: every owner shares it")),
      ),
    );
  const purpose = isAdmin()
    ? "On a domain with an owner, only that owner's links answer."
    : "You can make links on these. An admin can add another.";
  return {
    content: [heading("Domains", purpose), adding, card("", list.element)],
    load: list.load,
  };
}

/**
 * @param {string} path
 * @returns {import("../core/panel.js").Panel}
 */
function certificatePanel(path) {
  const shown = panel(async () => {
    const { state, expires_at, next_attempt_at, error } = (await get(path)).certificate;
    const [tone, words] = CERTIFICATES[state];
    return [
      notice(tone, h("p", {}, words, expires_at && ` It is valid until ${instant(expires_at)}.`)),
      error && h("p", {}, plainly(error)),
      next_attempt_at &&
        faint(`The next attempt or renewal is due by ${instant(next_attempt_at)}.`),
      error &&
        canEdit() &&
        box(
          "row",
          button("Try again now", () => call("POST", `${path}/certificate`).then(shown.load)),
        ),
    ];
  });
  keepFresh(shown, CERTIFICATE_CHECK_MS);
  return shown;
}

/**
 * @param {Item} domain
 * @returns {HTMLElement}
 */
function settingsCard(domain) {
  const group = (
    /** @type {string} */ title,
    /** @type {Record<string, string>} */ labels,
    /** @type {string} */ note,
  ) =>
    section(
      title,
      Object.keys(labels).some((name) => domain[name]),
      faint(note),
      ...Object.entries(labels).map(([name, label]) => longText(name, label)),
    );
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ changed }) => {
    const body = Object.fromEntries(
      Object.entries(changed).map(([name, value]) => [name, value ?? ""]),
    );
    editor.startFrom(await call("PATCH", pathOf("domains", domain.name), { body }));
    return notice("good", h("p", {}, "Saved."));
  };
  const editor = new Form(
    { action: "Save", values: domain, draft: `domain ${domain.name}`, send },
    ...Object.entries(URLS).map(([name, label]) => url(name, label)),
    checkbox("ignore_case", "Its links match in any letter case"),
    group("Pages", PAGES, "Each is HTML. It is shown where there is no address to go to above."),
    group("Files", FILES, "Each is served at its usual path."),
  );
  return card("Settings", editor.element);
}

/**
 * @param {Item} domain
 * @returns {HTMLElement[]}
 */
function adminButtons({ name, owner }) {
  const path = pathOf("domains", name);
  const changeOwner = async () => {
    const hint = owner
      ? "When it leaves its owner, its fallbacks, pages and files are cleared."
      : "Links with no domain will stop answering on it.";
    const send = async (/** @type {{values: Item}} */ { values }) =>
      void (await call("PATCH", path, { body: values }));
    const field = choice("owner", "Owner", await ownerChoices("None: every owner shares it"), {
      hint,
    });
    if (
      await ask(
        `Who is to own ${name}?`,
        { action: "Change the owner", values: { owner }, send },
        field,
      )
    ) {
      location.reload();
    }
  };
  const remove = async () => {
    const consequence = "Its settings and its certificate go with it. It must have no links.";
    if (
      !(await confirmed(`Remove ${name}?`, consequence, "Remove it", () => call("DELETE", path)))
    ) {
      return;
    }
    toast(`${name} is removed.`);
    go(href("domains"));
  };
  return [button("Change owner", changeOwner), button("Remove", remove, { className: "danger" })];
}

/** @returns {Promise<import("../main.js").Page>} */
export async function domainPage() {
  const name = current().query.get("name") ?? ANY_HOST;
  const path = pathOf("domains", name);
  const domain =
    name === ANY_HOST
      ? ((await domains()).find((it) => it.name === name) ?? (await get(path)))
      : await get(path);
  const certificate = domain.certificate && certificatePanel(path);
  const whose = domain.owner ? `It belongs to ${domain.owner}.` : "Every owner shares it.";
  const purpose =
    name === ANY_HOST
      ? "These settings hold for links with no domain, and for hosts that have none of their own."
      : whose;
  const ways = [
    anchor(href("", { domain: name }), "Its links", "button"),
    anchor(href("overview", { domain: name }), "Its clicks", "button"),
  ];
  return {
    content: [
      heading(
        domainLabel(domain.name),
        purpose,
        ...ways,
        ...(isAdmin() && name !== ANY_HOST ? adminButtons(domain) : []),
      ),
      certificate && card("Certificate", certificate.element),
      manages(domain)
        ? settingsCard(domain)
        : card("", faint("Its settings can be changed by an admin, or by an editor of its owner.")),
    ],
    load: certificate?.load,
  };
}
