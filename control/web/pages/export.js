// Taking links out as a file and, for an admin, backing the store up and restoring it.
import { button, download, toast } from "../core/actions.js";
import { href, pick } from "../core/address.js";
import { call, getFile } from "../core/api.js";
import { ask } from "../core/dialog.js";
import { anchor, box, card, faint, fill, h, heading } from "../core/dom.js";
import { checkbox, choice, file } from "../core/fields.js";
import { form } from "../core/form.js";
import { instant, localParts } from "../core/format.js";
import { hasAllDomains, isAdmin, user } from "../core/session.js";
import { CRITERIA, criteria } from "./links.js";

/** @type {[string, string][]} */
const FORMATS = [
  ["csv", "CSV, for a spreadsheet"],
  ["jsonl", "JSON Lines, with everything"],
  ["tsv", "Tab-separated text"],
  ["nginx", "A map for nginx"],
  ["haproxy", "A map for HAProxy"],
];

const today = () => localParts(new Date())[0];

/** @returns {HTMLElement} */
function backupCard() {
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values }) => {
    const { as_of } = await call("PUT", "backup", { body: values.file });
    toast(`The store is as it was on ${instant(as_of)}.`);
  };
  const restore = () =>
    ask("Replace the store with a backup?", { action: "Replace everything", isDangerous: true, send },
      h("p", {}, "Every change to every owner's links since the backup is lost, takedowns too. This cannot be undone."),
      file("file", "Backup", { required: true }));
  return card("Backup",
    faint("It has all owners' links, domains and keys, and no clicks."),
    box("row",
      button("Download a backup", async () => download(await getFile("backup"), ["carom", today()], "backup")),
      button("Restore one", restore, { className: "danger" })));
}

/** @returns {import("../main.js").Page} */
export function exportPage() {
  const scope = box("");
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values }) => {
    const ending = ["nginx", "haproxy"].includes(values.format) ? `${values.format}.map` : values.format;
    download(await getFile("export", { query: { ...criteria(), ...values } }), ["links", today()], ending);
  };
  const everything = async () => download(await getFile("data", { query: { owner_id: user.owner } }), ["data", user.owner, today()], "jsonl");
  return {
    content: [
      heading("Export", ""),
      card("Links", scope, form({ action: "Download", keepsValues: true, send },
        choice("format", "Format", FORMATS, { hint: "Only JSON Lines holds routes, limits and passwords." }),
        checkbox("with_deleted", "Also the codes of deleted links"))),
      hasAllDomains() && card("Links with their visits", faint(`This is all that is kept of the links of ${user.owner}, as JSON Lines.`), box("row", button("Download all data", everything))),
      isAdmin() && backupCard(),
    ],
    async load() {
      const isFiltered = Object.keys(criteria()).length > 0;
      const some = ["These are the links of ", anchor(href("", pick(CRITERIA)), "your filtered list"), ". ", anchor(href("export"), "Export all instead")];
      fill(scope, faint(...(isFiltered ? some : ["These are all the links that you can see. To export only some, filter ", anchor(href(""), "the list"), " first."])));
    },
  };
}
