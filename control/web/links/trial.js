// The box that tries a URL as a given visitor, and explains the answer.
import { call } from "../core/api.js";
import { publicHost } from "../core/choices.js";
import { box, card, code, faint, h, notice, section } from "../core/dom.js";
import { choice, longText, moment, text, withScheme } from "../core/fields.js";
import { form } from "../core/form.js";
import { sentence } from "../core/format.js";
import { Mistake } from "../core/messages.js";
import { destinationText, isRule, linkAnchor } from "./model.js";

/** @type {[string, string][]} */
const DEVICES = [
  [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36",
    "Windows",
  ],
  [
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1",
    "iPhone",
  ],
  [
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Mobile Safari/537.36",
    "Android",
  ],
  [
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Safari/605.1.15",
    "Mac",
  ],
  ["Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", "Linux"],
  [
    "Mozilla/5.0 (X11; CrOS x86_64 14541.0.0) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36",
    "Chromebook",
  ],
];

/** @type {Record<number, string>} */
const MEANINGS = { 200: "shows a page", 404: "is not found", 410: "is gone", 451: "is blocked" };

/**
 * @param {import("../core/api.js").Item} values
 * @returns {Record<string, string>}
 */
function headersOf({ agent, language, referrer, headers }) {
  const lines = String(headers ?? "")
    .split("\n")
    .filter((line) => line.trim());
  const pairs = lines.map((line) => /^\s*([\w-]+)\s*:\s*(.*?)\s*$/.exec(line)?.slice(1));
  if (pairs.includes(undefined)) {
    throw new Mistake("headers", "Each line needs a name, a colon and a value.");
  }
  const referer = referrer && (referrer.includes("://") ? referrer : `https://${referrer}/`);
  const all = [
    ["user-agent", agent],
    ["accept-language", language],
    ["referer", referer],
    ...pairs.map(([name, value] = []) => [name.toLowerCase(), value]),
  ];
  return Object.fromEntries(all.filter(([, value]) => value !== null));
}

/**
 * @param {import("../core/api.js").Item} answer
 * @param {string} url What was tried.
 * @returns {HTMLElement}
 */
function explanation({ status, location, link, route, variant, note, depends_on_visitor }, url) {
  if (status === null) {
    return notice("warning", h("p", {}, "What answers there is not yours, so it is not shown."));
  }
  const routed =
    route === "default"
      ? " None of its routes takes this visitor."
      : ` Its route ${route} takes this visitor${variant ? `, with variant ${variant}` : ""}.`;
  const host = /^\w+:\/\/([^/?#]+)/.exec(withScheme(url))?.[1];
  const isElsewhere = link && !link.domain && host && host !== publicHost();
  const outcome = location
    ? ["the visitor is sent to ", code(location)]
    : [`this address ${MEANINGS[status] ?? "is refused"}.`];
  return notice(
    location || status === 200 ? "good" : "warning",
    box(
      "stack",
      h("p", {}, h("strong", {}, `${status}: `), ...outcome),
      link &&
        h(
          "p",
          {},
          isRule(link) ? "The rule " : "The link ",
          linkAnchor(link),
          " answers.",
          route && routed,
        ),
      !link && status === 404 && h("p", {}, "No link or rule answers it at that time."),
      link?.taken_down_host &&
        h("p", {}, `It leads to ${link.taken_down_host}, which is taken down.`),
      status === 200 && link?.has_password
        ? h("p", {}, `It asks for the password first. Its destination is ${destinationText(link)}.`)
        : note && h("p", {}, sentence(note)),
      isElsewhere &&
        faint(`It has no domain, so this holds only if ${host} leads to these engines.`),
      depends_on_visitor && faint("Another visitor may get another answer."),
    ),
  );
}

/**
 * @param {string} url What it begins with.
 * @returns {HTMLElement}
 */
export function trialCard(url) {
  /** @type {import("../core/form.js").Settings["send"]} */
  const send = async ({ values }) => {
    const body = {
      url: values.url,
      headers: headersOf(values),
      country: values.country?.toUpperCase(),
      client: values.client,
      at: values.at,
    };
    return explanation(await call("POST", "explain", { body }), values.url);
  };
  return card(
    "Try it as a visitor",
    faint("The engine's own code answers, from what is saved. No click is counted."),
    form(
      { action: "Try it", values: { url }, keepsValues: true, send },
      text("url", "Address", { required: true }),
      box(
        "line",
        choice("agent", "Device", DEVICES),
        text("country", "Country", {
          placeholder: "GB",
          hint: "It is not looked up by IP address.",
        }),
        text("language", "Language", { placeholder: "de-AT" }),
      ),
      section(
        "More about the visitor",
        false,
        box(
          "line",
          text("referrer", "Comes from"),
          text("client", "IP address", { hint: "A split chooses by it." }),
        ),
        moment("at", "Comes at"),
        longText("headers", "Other headers", { placeholder: "Cookie: plan=pro" }),
      ),
    ),
  );
}
