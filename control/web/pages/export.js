// Taking links out as a file and, for an admin, backing the store up and restoring it.
import { button, download, toast } from "../core/actions.js";
import { href, pick } from "../core/address.js";
import { call, getFile } from "../core/api.js";
import { ask } from "../core/dialog.js";
import { anchor, box, card, faint, fill, h, heading, notice } from "../core/dom.js";
import { checkbox, choice, file } from "../core/fields.js";
import { form } from "../core/form.js";
import { counted, instant, localParts } from "../core/format.js";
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

const LEFT_OUT = "# left out:";
const LEFT_OUT_SHOWN_MAX = 20;

const today = () => localParts(new Date())[0];

/**
 * An export names what it leaves out in comments, which a spreadsheet would take for rows. A map keeps them.
 * @param {Blob} exported
 * @param {string} format
 * @returns {Promise<{content: Blob, leftOut: string[]}>}
 */
async function withoutComments(exported, format) {
  if (format === "jsonl") return { content: exported, leftOut: [] };
  const isTable = ["csv", "tsv"].includes(format);
  /** @type {string[]} */
  const leftOut = [];
  let isInCell = false;
  const isRow = (/** @type {string} */ line) => {
    const isComment = !isInCell && line.startsWith(LEFT_OUT);
    if (isComment) leftOut.push(line.slice(LEFT_OUT.length).trim());
    else if (isTable && line.split('"').length % 2 === 0) isInCell = !isInCell;
    return !isComment;
  };
  const rows = (await exported.text()).split("\n").filter(isRow);
  return {
    content: isTable && leftOut.length > 0 ? new Blob([rows.join("\n")]) : exported,
    leftOut,
  };
}

/** @returns {HTMLElement} */
function backupCard() {
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values }) => {
    const { as_of } = await call("PUT", "backup", { body: values.file });
    toast(`The store is as it was on ${instant(as_of)}.`);
  };
  const restore = () =>
    ask(
      "Replace the store with a backup?",
      { action: "Replace everything", isDangerous: true, send },
      h(
        "p",
        {},
        "Every change to every owner's links since the backup is lost, takedowns too. This cannot be undone.",
      ),
      file("file", "Backup", { required: true }),
    );
  return card(
    "Backup",
    faint("It has all owners' links, domains and keys, and no clicks."),
    box(
      "row",
      button("Download a backup", async () =>
        download(await getFile("backup"), ["carom", today()], "backup"),
      ),
      button("Restore one", restore, { className: "danger" }),
    ),
  );
}

/** @returns {import("../main.js").Page} */
export function exportPage() {
  const scope = box("");
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values }) => {
    const ending = ["nginx", "haproxy"].includes(values.format)
      ? `${values.format}.map`
      : values.format;
    const { content, leftOut } = await withoutComments(
      await getFile("export", { query: { ...criteria(), ...values } }),
      values.format,
    );
    download(content, ["links", today()], ending);
    return (
      leftOut.length > 0 &&
      notice(
        "warning",
        box(
          "stack",
          h(
            "p",
            {},
            `The file lacks ${counted(leftOut.length, "link")} that this format cannot hold. JSON Lines holds them all.`,
          ),
          h("ul", {}, ...leftOut.slice(0, LEFT_OUT_SHOWN_MAX).map((why) => h("li", {}, why))),
        ),
      )
    );
  };
  const everything = async () =>
    download(
      await getFile("data", { query: { owner_id: user.owner } }),
      ["data", user.owner, today()],
      "jsonl",
    );
  return {
    content: [
      heading("Export", ""),
      card(
        "Links",
        scope,
        form(
          { action: "Download", keepsValues: true, send },
          choice("format", "Format", FORMATS, {
            hint: "All but JSON Lines leave out links with routes, limits or passwords, and rules from a server's configuration.",
          }),
          checkbox("with_deleted", "Also the codes of deleted links"),
        ),
      ),
      hasAllDomains() &&
        card(
          "Links with their visits",
          faint(`This is all that is kept of the links of ${user.owner}, as JSON Lines.`),
          box("row", button("Download all data", everything)),
        ),
      isAdmin() && backupCard(),
    ],
    async load() {
      const isFiltered = Object.keys(criteria()).length > 0;
      const some = [
        "These are the links of ",
        anchor(href("", pick(CRITERIA)), "your filtered list"),
        ". ",
        anchor(href("export"), "Export all instead"),
      ];
      const all = [
        "These are all the links that you can see. To export only some, filter ",
        anchor(href(""), "the list"),
        " first.",
      ];
      fill(scope, faint(...(isFiltered ? some : all)));
    },
  };
}
