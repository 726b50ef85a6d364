// Answers the request targets in targets.json by the rules in rules.json, with the service's own
// library. `node judge.js vercel` and `node judge.js firebase` print a status and a location for each.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const read = (/** @type {string} */ file) => JSON.parse(readFileSync(file, "utf8"));
const rules = read("rules.json");
const NO_ANSWER = [404, ""];

/** The library makes routes, which Vercel's proxy tries in order and gives the request's query. */
function vercel(/** @type {string} */ target) {
  const { routes, error } = require("@vercel/routing-utils").getTransformedRoutes(rules);
  if (error) throw new Error(error.message);
  const [path, query] = target.split("?");
  for (const route of routes) {
    const match = new RegExp(route.src).exec(path);
    if (!match) continue;
    if (!route.status) break;
    const group = (/** @type {string} */ _, /** @type {number} */ number) => match[number] ?? "";
    const location = route.headers.Location.replace(/\$(\d)/g, group);
    return [
      route.status,
      query ? `${location}${location.includes("?") ? "&" : "?"}${query}` : location,
    ];
  }
  return NO_ANSWER;
}

function firebase(/** @type {string} */ target) {
  const handle = (/** @type {{status: number, redirect: string}} */ answer) => [
    answer.status,
    answer.redirect,
  ];
  const middleware = require("superstatic/lib/middleware/redirects")();
  return middleware(
    { url: target, superstatic: rules.hosting },
    { superstatic: { handle } },
    () => NO_ANSWER,
  );
}

console.log(
  JSON.stringify(read("targets.json").map(process.argv[2] === "vercel" ? vercel : firebase)),
);
