// The public form for reporting a link.
import { call } from "./core/api.js";
import { box, card, faint, fill, h } from "./core/dom.js";
import { longText, text } from "./core/fields.js";
import { form } from "./core/form.js";
import { Mistake } from "./core/messages.js";

const main = document.getElementsByTagName("main")[0];

/**
 * @param {string} title
 * @param {...import("./core/dom.js").Child} children
 * @returns {void}
 */
function show(title, ...children) {
  fill(main, box("narrow", card("", h("h1", {}, title), ...children)));
}

/** @type {import("./core/form.js").Settings["send"]} */
async function send({ values }) {
  const { is_filed } = await call("POST", "reports", { body: values });
  if (!is_filed) {
    throw new Mistake(
      "url",
      "No link of this service has that address. Check it for a mistake, and give the short link itself, not where it leads.",
    );
  }
  show("Thank you", h("p", {}, "The link will be reviewed, unless it has been blocked already."));
}

show(
  "Report a link",
  faint("Tell us if a short link leads to fraud, malware or something else that does harm."),
  form(
    {
      action: "Send the report",
      send,
      values: { url: new URLSearchParams(location.search).get("url") },
    },
    text("url", "The short link", { required: true }),
    longText("reason", "What is wrong with it", { hint: "Up to 1,000 characters." }),
  ),
);
