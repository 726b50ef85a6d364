// Who is signed in, and signing in: at first on a page of its own, and later over whatever is open.
import { button } from "./actions.js";
import { Problem, call, connection, get } from "./api.js";
import { openDialog } from "./dialog.js";
import { box, card, code, faint, h } from "./dom.js";
import { secret } from "./fields.js";
import { drafts, form } from "./form.js";
import { Mistake, describe } from "./messages.js";

const RETURN_TO = "return to";
const OWNER = "owner";

export const user = {
  id: "",
  name: "",
  owner: "",
  role: "",
  /** @type {string[]} All that a person has a role for. */
  owners: [],
  /** @type {string[]?} The only ones that a key may use. */
  domains: null,
  public_url: "",
};

/** @type {() => boolean} */
export const isAdmin = () => user.role === "admin";

/** @type {() => boolean} */
export const canEdit = () => user.role === "admin" || user.role === "editor";

/** @type {() => boolean} Some things span all of an owner's domains. */
export const hasAllDomains = () => user.domains === null;

/** @returns {Promise<boolean>} Whether somebody is signed in. */
export async function resume() {
  connection.owner = sessionStorage.getItem(OWNER) ?? "";
  try {
    Object.assign(user, await get("session"));
  } catch (error) {
    if (!(error instanceof Problem) || ![401, 403].includes(error.status)) throw error;
    sessionStorage.removeItem(OWNER);
    return connection.owner !== "" && resume();
  }
  drafts.user = `${user.id} ${user.owner}`;
  connection.signInAgain = signInAgain;
  const address = sessionStorage.getItem(RETURN_TO);
  sessionStorage.removeItem(RETURN_TO);
  if (address) history.replaceState(null, "", address);
  return true;
}

/**
 * @param {() => unknown} onSignedIn
 * @returns {Promise<import("./dom.js").Child[]>}
 */
async function ways(onSignedIn) {
  const { oidc } = await get("session/methods").catch(() => ({}));
  const atProvider = () => {
    sessionStorage.setItem(RETURN_TO, location.hash);
    location.assign("/api/v1/session/start");
  };
  /** @type {import("./form.js").Settings["send"]} */
  const send = async ({ values }) => {
    if (!/^[ -~]+$/.test(values.key)) {
      throw new Mistake("key", "A key has only plain letters, digits and signs.");
    }
    await call("POST", "session", {
      headers: { Authorization: `Bearer ${values.key.trim()}` },
    }).catch((error) => {
      throw new Mistake(
        "key",
        error.status === 403
          ? "That key is for engines, and cannot sign in."
          : describe(error).text,
      );
    });
    await onSignedIn();
  };
  return [
    oidc && button("Sign in with your organization", atProvider, { className: "primary" }),
    form({ action: "Sign in", send }, secret("key", "API key", { required: true })),
  ];
}

/**
 * @param {() => unknown} onSignedIn
 * @returns {Promise<HTMLElement>}
 */
export async function signInPage(onSignedIn) {
  const help = faint(
    "carom showed an admin key at its first start. For another, run ",
    code("carom keys create me --role admin"),
    ".",
  );
  return box("narrow", card("", h("h1", {}, "Sign in"), ...(await ways(onSignedIn)), help));
}

/** @type {Promise<void>?} All calls that find the session ended wait for one sign-in. */
let signingIn = null;

/** @returns {Promise<void>} */
function signInAgain() {
  signingIn ??= new Promise((resolve) => {
    const finish = async () => {
      // What one person has begun must not be sent in another's name.
      if ((await get("session")).id !== user.id) return location.reload();
      signingIn = null;
      dialog.close();
      resolve();
    };
    const dialog = openDialog(
      "Sign in again",
      h("p", {}, "Your session has ended. What you were doing goes on once you are signed in."),
    );
    dialog.addEventListener("close", () => signingIn && location.reload());
    ways(finish).then((children) => {
      dialog.append(box("stack", ...children));
      dialog.querySelector("input")?.focus();
    });
  });
  return signingIn;
}

/** @returns {Promise<void>} */
export async function signOut() {
  await call("DELETE", "session");
  drafts.clear();
  sessionStorage.removeItem(OWNER);
  location.reload();
}

/**
 * @param {string} owner One of the person's own.
 * @returns {void}
 */
export function switchTo(owner) {
  sessionStorage.setItem(OWNER, owner);
  location.reload();
}
