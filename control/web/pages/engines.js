// The engines that follow this control.
import { get } from "../core/api.js";
import { badge, box, card, code, faint, heading, table } from "../core/dom.js";
import { counted, number, time } from "../core/format.js";
import { keepFresh, panel } from "../core/panel.js";

const CHECK_MS = 2000;
const COLUMNS = ["Engine", "State", "Version", "Last contact", "Links", "Requests a second"];

/**
 * @param {import("../core/api.js").Item} engine
 * @returns {import("../core/dom.js").Child[]}
 */
function row({
  place,
  connected,
  version,
  extensions,
  seconds_since_contact,
  lag,
  requests_per_second,
}) {
  return [
    code(place),
    connected ? badge("connected", "good") : badge("away", "bad"),
    box(
      "",
      version ?? "The first release",
      extensions === 0 && faint("It cannot serve routes, limits or passwords. Upgrade it."),
    ),
    connected ? "Now" : time(new Date(Date.now() - seconds_since_contact * 1000).toISOString()),
    lag === 0 ? "Up to date" : `${counted(lag, "change")} behind`,
    connected ? number(Math.round(requests_per_second)) : "Unknown",
  ];
}

/** @returns {import("../main.js").Page} */
export function enginesPage() {
  const list = panel(async () => [
    table(
      COLUMNS,
      (await get("engines")).engines.map(row),
      "No engine has followed this control since it started, so nothing serves its links.",
    ),
  ]);
  keepFresh(list, CHECK_MS);
  const purpose = "Engines answer the visitors. Each is named by its host and its admin port.";
  return { content: [heading("Engines", purpose), card("", list.element)], load: list.load };
}
