// A Cloudflare Worker that answers carom's plain links from Workers KV, and passes all else on.
// `carom control --edge` fills the namespace. docs/edge.md says how to set it up.

/**
 * @typedef {object} Link
 * @property {string} location
 * @property {number} status
 * @property {number | null} cache_seconds
 * @property {number | null} expires_at_ms
 * @property {boolean} forward_query
 *
 * @typedef {object} Environment
 * @property {KVNamespace} LINKS
 * @property {boolean | string} [COUNT_CLICKS]
 */

/** What an engine lets a 301 or a 308 be cached for, unless the link says otherwise. */
const PERMANENT_CACHE_SECONDS = 3600;

/**
 * @param {KVNamespace} links
 * @param {URL} url
 * @returns {Promise<Link | null>}
 */
async function find(links, { hostname, pathname }) {
  const [own, isShared, anywhere] = await Promise.all(
    [`link:${hostname}${pathname}`, `shared:${hostname}`, `link:${pathname}`].map((name) =>
      links.get(name, "json"),
    ),
  );
  return /** @type {Link | null} */ (own ?? (isShared ? anywhere : null));
}

/**
 * Gives null wherever only an engine knows the answer.
 * @param {Request} request
 * @param {KVNamespace} links
 */
async function redirect(request, links) {
  const url = new URL(request.url);
  // Over plain HTTP, an engine may have to prove a domain or send the visitor to HTTPS.
  if (!["GET", "HEAD"].includes(request.method) || url.protocol !== "https:") return null;
  const link = await find(links, url);
  if (link === null || (link.forward_query && url.search !== "")) return null;
  const leftMs = (link.expires_at_ms ?? Infinity) - Date.now();
  if (leftMs <= 0) return null;

  const usualSeconds = [301, 308].includes(link.status) ? PERMANENT_CACHE_SECONDS : 0;
  const maxAge = Math.min(link.cache_seconds ?? usualSeconds, Math.floor(leftMs / 1000));
  const headers = {
    Location: link.location,
    "Cache-Control": maxAge > 0 ? `public, max-age=${maxAge}` : "private, no-store",
  };
  return new Response(null, { status: link.status, headers });
}

/** @type {ExportedHandler<Environment>} */
const worker = {
  async fetch(request, environment, context) {
    const passOn = () => fetch(request, { redirect: "manual" });
    // KV refuses a name that is too long, and may be down.
    const answer = await redirect(request, environment.LINKS).catch(() => null);
    if (answer === null) return passOn();
    if (request.method === "GET" && String(environment.COUNT_CLICKS) !== "false") {
      // An engine counts the click, and the visitor does not wait for that.
      context.waitUntil(passOn().then((counted) => counted.body?.cancel()));
    }
    return answer;
  },
};

export default worker;
