// The public form for reporting a link.
import { call } from "./api.js";
import { box, card, field, form, h, submit } from "./dom.js";

const main = document.getElementsByTagName("main")[0];
const show = (/** @type {string} */ title, /** @type {HTMLElement} */ content) => main.replaceChildren(box("narrow", card("", h("h1", {}, title), content)));
const send = (/** @type {Record<string, string>} */ values) => call("POST", "reports", values).then(() => show("Thank you", h("p", {}, "The link will be reviewed.")));

show("Report a link", form(send,
  field("The short link", "url", { required: true, value: new URLSearchParams(location.search).get("url") ?? "" }),
  field("What is wrong with it", "reason", { maxLength: 1000 }),
  submit("Send the report")));
