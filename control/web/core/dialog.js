// Questions that are asked over the page.
import { h, newId } from "./dom.js";
import { form } from "./form.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * The browser keeps the focus within it, and gives that back when it closes.
 * @param {string} title
 * @param {...Child} children
 * @returns {HTMLDialogElement}
 */
export function openDialog(title, ...children) {
  const id = newId();
  const dialog = h("dialog", { "aria-labelledby": id }, h("h2", { id }, title), ...children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form in a dialog, which stays open while it is sent, and after a failure.
 * @param {string} title
 * @param {import("./form.js").Settings} settings
 * @param {...Child} children
 * @returns {Promise<boolean>} Whether it was sent.
 */
export function ask(title, settings, ...children) {
  return new Promise((resolve) => {
    let isSent = false;
    /** @type {import("./form.js").Settings["send"]} */
    const send = async (submission) => {
      await settings.send(submission);
      isSent = true;
      dialog.close();
    };
    const cancel = h(
      "button",
      { type: "button", onclick: () => element.ariaBusy || dialog.close() },
      "Cancel",
    );
    const element = form({ ...settings, send, buttons: [cancel] }, ...children);
    // So that Enter, pressed once too often, destroys nothing.
    cancel.autofocus = Boolean(settings.isDangerous) && !element.querySelector("[data-field]");
    const dialog = openDialog(title, element);
    dialog.addEventListener("cancel", (event) => element.ariaBusy && event.preventDefault());
    dialog.addEventListener("close", () => resolve(isSent));
  });
}

/**
 * For what cannot be undone.
 * @param {string} question
 * @param {string} consequence
 * @param {string} action
 * @param {() => Promise<unknown>} act
 * @returns {Promise<boolean>} Whether it was done.
 */
export function confirmed(question, consequence, action, act) {
  return ask(
    question,
    { action, isDangerous: true, send: async () => void (await act()) },
    h("p", {}, consequence),
  );
}
