// The address holds the page and all of its state, so that Back, a bookmark and a reload bring it back.

/** @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Values */

/**
 * @param {Values} values Those that are empty are left out.
 * @returns {URLSearchParams}
 */
export function parameters(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().map((each) => ({ name, each })),
  );
  return new URLSearchParams(
    pairs.filter(({ each }) => each).map(({ name, each }) => [name, String(each)]),
  );
}

/**
 * @param {string} page
 * @param {Values} [values]
 * @returns {string}
 */
export function href(page, values = {}) {
  const query = String(parameters(values));
  return `#/${page}${query && "?"}${query}`;
}

/** @returns {{page: string, query: URLSearchParams}} */
export function current() {
  const [, page, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page, query: new URLSearchParams(query) };
}

/**
 * @param {string[]} names
 * @returns {Record<string, string>} Those of them that the address has.
 */
export function pick(names) {
  return Object.fromEntries([...current().query].filter(([name]) => names.includes(name)));
}

/**
 * @param {Values} changes
 * @returns {string} This page's address, with those changes.
 */
export function changed(changes) {
  const { page, query } = current();
  return href(page, {
    ...Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)])),
    ...changes,
  });
}

/**
 * Changes the address with no step in the history, and leaves the page as it is.
 * @param {Values} changes
 * @returns {void}
 */
export function amend(changes) {
  history.replaceState(history.state, "", changed(changes));
}

/**
 * @param {string} address
 * @returns {void}
 */
export function go(address) {
  location.hash = address;
}
