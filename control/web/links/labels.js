// Clicks are counted under a route's or a variant's label: its name, or else its position. Here labels
// stay with what they were given to, so that an edit does not credit one's clicks to another.

/**
 * @typedef {object} Labelled
 * @property {string} name As it is typed.
 * @property {string} [savedLabel] A new one has none.
 */

/**
 * @param {Labelled[]} items
 * @param {string[]} savedLabels Also of those that have been removed since.
 * @returns {(string | undefined)[]} The name to store for each, or none where its position will do.
 */
export function namesOf(items, savedLabels) {
  const taken = new Set([...savedLabels, ...items.map(({ name }) => name.trim())]);
  const unused = (/** @type {number} */ from) => {
    let number = from;
    while (taken.has(String(number))) number++;
    taken.add(String(number));
    return String(number);
  };
  return items.map(({ name, savedLabel }, at) => {
    if (name.trim()) return name.trim();
    const label = savedLabel ?? unused(at + 1);
    return label === String(at + 1) ? undefined : label;
  });
}

/**
 * @param {{name?: string}[]} saved As the API has them.
 * @returns {string[]}
 */
export function labelsOf(saved) {
  return saved.map(({ name }, at) => name ?? String(at + 1));
}
