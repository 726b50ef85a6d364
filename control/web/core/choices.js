// What there is to choose among: domains, owners and tags.
import { get } from "./api.js";
import { isAdmin, user } from "./session.js";

/** What the API calls the links that have no domain. */
export const ANY_HOST = "*";

/** @type {() => string} */
export const publicHost = () => new URL(user.public_url).host;

/**
 * @param {string} name
 * @returns {string}
 */
export function domainLabel(name) {
  return name === ANY_HOST ? `${publicHost()} and every shared host` : name;
}

/** @returns {Promise<import("./api.js").Item[]>} The domains that the user can make links on. */
export async function domains() {
  /** @type {import("./api.js").Item[]} */
  const all = (await get("domains")).domains;
  const mayHaveNone = user.domains?.includes("") ?? true;
  const none = all.find(({ name }) => name === ANY_HOST) ?? { name: ANY_HOST, owner: null };
  return [...(mayHaveNone ? [none] : []), ...all.filter(({ name }) => name !== ANY_HOST)];
}

/**
 * @param {import("./api.js").Item[]} all
 * @returns {[string, string][]} An owner's own domains come first.
 */
export function domainChoices(all) {
  const isOwn = (/** @type {import("./api.js").Item} */ domain) =>
    Number(!isAdmin() && domain.owner === user.owner);
  return [...all].sort((a, b) => isOwn(b) - isOwn(a)).map(({ name }) => [name, domainLabel(name)]);
}

/** @returns {Promise<string[]>} Only an admin gets any. */
export async function ownerNames() {
  const names = [];
  for (let cursor = ""; isAdmin() && cursor !== null;) {
    const page = await get("owners", { cursor, limit: 1000 });
    names.push(...page.owners.map((/** @type {{name: string}} */ owner) => owner.name));
    cursor = page.next_cursor;
  }
  return names;
}

/**
 * @param {string} none What it means to choose nobody.
 * @returns {Promise<[string, string][]>}
 */
export async function ownerChoices(none) {
  return [
    ["", none],
    ...(await ownerNames()).map((name) => /** @type {[string, string]} */ ([name, name])),
  ];
}

/**
 * @param {import("./address.js").Values} [criteria]
 * @returns {Promise<{name: string, links: number}[]>}
 */
export async function tags(criteria = {}) {
  return (await get("tags", { ...criteria, with_clicks: "false" })).tags;
}

/** @returns {Promise<string[]>} The most used first. */
export async function tagNames() {
  return (await tags()).sort((a, b) => b.links - a.links).map(({ name }) => name);
}
