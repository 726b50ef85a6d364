// Calls to control's API.
import { parameters } from "./address.js";

/** @typedef {Record<string, any>} Item An object as the OpenAPI document describes it. */

/**
 * @typedef {object} Options
 * @property {import("./address.js").Values} [query]
 * @property {object} [body] A Blob is sent as it is, and anything else as JSON.
 * @property {Record<string, string>} [headers]
 * @property {string} [owner] The owner to act for.
 */

/** A call that has failed. Its status is 0 if no answer came. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   * @param {number} [retryAfterS]
   */
  constructor(status, detail, retryAfterS = 0) {
    super(detail);
    this.status = status;
    this.retryAfterS = retryAfterS;
  }
}

export const connection = {
  /** The one of a person's several owners that they have chosen. */
  owner: "",
  /** @type {(() => Promise<void>) | null} Runs when the session has ended, before a call is repeated. */
  signInAgain: null,
};

/**
 * A header's value is bytes, and an owner's name is UTF-8.
 * @param {string} text
 * @returns {string}
 */
function asBytes(text) {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<Response>} It is a success.
 */
export async function send(method, path, options = {}) {
  const owner = options.owner || connection.owner;
  // No other site's form or script can set the first header.
  const headers = {
    "X-Carom-Dashboard": "1",
    ...(owner && { "Carom-Owner": asBytes(owner) }),
    ...options.headers,
  };
  const body =
    options.body instanceof Blob ? options.body : options.body && JSON.stringify(options.body);
  const answer = await fetch(`/api/v1/${path}?${parameters(options.query ?? {})}`, {
    method,
    headers,
    body,
  }).catch(() => null);
  if (!answer) throw new Problem(0, "");
  if (answer.ok) return answer;
  if (answer.status === 401 && connection.signInAgain && path !== "session") {
    await connection.signInAgain();
    return send(method, path, options);
  }
  const { detail = "" } = await answer.json().catch(() => ({}));
  throw new Problem(answer.status, detail, Number(answer.headers.get("Retry-After")));
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function call(method, path, options) {
  const answer = await send(method, path, options);
  if (answer.status === 204) return {};
  return answer.json().catch(() => Promise.reject(new Problem(0, "")));
}

/**
 * @param {string} path
 * @param {import("./address.js").Values} [query]
 * @returns {Promise<any>}
 */
export function get(path, query) {
  return call("GET", path, { query });
}

/**
 * @param {string} collection
 * @param {string} name
 * @returns {string}
 */
export function pathOf(collection, name) {
  return `${collection}/${encodeURIComponent(name)}`;
}

/**
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<Blob>}
 */
export async function getFile(path, options) {
  return (await send("GET", path, options)).blob().catch(() => Promise.reject(new Problem(0, "")));
}
