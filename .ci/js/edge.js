// Runs deploy/edge/worker.js on workerd, with miniflare's Workers KV, in front of an engine.
// Cloudflare's REST API is a stand-in, written from its documentation, that holds callers to its limits.
//
// edge.js API_ADDRESS VISITORS_ADDRESS ENGINE_ADDRESS
//
// The worker reads the namespace `one`, and `two` is only written. `GET /dump/NAME` gives a namespace's
// contents, `GET /violations` the limits that were broken, `GET /fail/N` spoils the next N writes, and
// `GET /lapse` the next cursor that a listing gives out.

import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Miniflare, Response } from "miniflare";

const [api, visitors, engine] = process.argv
  .slice(2)
  .map((address) => new URL(`http://${address}`));
const TOKEN = "Bearer the-token";
const LAPSED = "lapsed";
const ROUTE = /^\/accounts\/account\/storage\/kv\/namespaces\/(one|two)\/(.*)$/;

/** @param {import("miniflare").Request} request */
async function askEngine(request) {
  const { host, pathname, search } = new URL(request.url);
  const headers = { ...Object.fromEntries(request.headers), host };
  const call = http.request(engine, { method: request.method, path: pathname + search, headers });
  /** @type {http.IncomingMessage} */
  const answer = (await once(call.end(), "response"))[0];
  const body = await buffer(answer);
  const fields = {
    .../** @type {Record<string, string>} */ (answer.headers),
    "x-answered-by": "engine",
  };
  return new Response(body.length > 0 ? body : null, {
    status: answer.statusCode,
    headers: fields,
  });
}

const scriptPath = fileURLToPath(new URL("../../deploy/edge/worker.js", import.meta.url));
const runtime = new Miniflare({
  modules: true,
  modulesRoot: "/",
  scriptPath,
  compatibilityDate: "2026-04-01",
  kvNamespaces: { LINKS: "one", OTHER: "two" },
  outboundService: askEngine,
  // Otherwise it downloads a sample of a request's `cf` object.
  cf: false,
});
/** @type {Record<string, any>} */
const namespaces = {
  one: await runtime.getKVNamespace("LINKS"),
  two: await runtime.getKVNamespace("OTHER"),
};

/** @type {string[]} */
const violations = [];
/** @type {number[]} */
const callTimes = [];
/** @type {Map<string, number>} */
const writtenAt = new Map();
let failures = 0;
let nextCursorLapses = false;

/**
 * @param {boolean} holds
 * @param {string} limit
 */
function keepTo(holds, limit) {
  if (!holds) violations.push(limit);
}

/**
 * @param {string} name
 * @param {{key: string, value?: string, metadata?: unknown}[]} pairs Those with no value are removed.
 */
async function write(name, pairs) {
  keepTo(pairs.length <= 10_000, "10,000 pairs a call");
  const now = Date.now();
  for (const { key, metadata } of pairs) {
    keepTo(Buffer.byteLength(key) <= 512, "512 bytes a key");
    keepTo(JSON.stringify(metadata ?? "").length <= 1024, "1,024 bytes of metadata");
    keepTo(now - (writtenAt.get(name + key) ?? 0) >= 1000, `one write a second to ${key}`);
    writtenAt.set(name + key, now);
  }
  const taken = failures-- > 0 ? pairs.length >> 1 : pairs.length;
  for (let start = 0; start < taken; start += 50) {
    await Promise.all(
      pairs
        .slice(start, Math.min(start + 50, taken))
        .map(({ key, value, metadata }) =>
          value === undefined
            ? namespaces[name].delete(key)
            : namespaces[name].put(key, value, { metadata }),
        ),
    );
  }
  return {
    result: {
      successful_key_count: taken,
      unsuccessful_keys: pairs.slice(taken).map(({ key }) => key),
    },
  };
}

/**
 * @param {string} name
 * @param {string} route
 * @param {URLSearchParams} query
 * @param {Buffer} body
 */
async function serveApi(name, route, query, body) {
  callTimes.push(Date.now());
  // Cloudflare's 1,200 in five minutes, over a stretch that a test reaches.
  keepTo(callTimes.filter((at) => at > Date.now() - 10_000).length <= 40, "four calls a second");
  keepTo(body.length <= 100e6, "100 MB a call");
  switch (route) {
    case "PUT bulk":
      return write(name, JSON.parse(String(body)));
    case "POST bulk/delete":
      return write(
        name,
        JSON.parse(String(body)).map((/** @type {string} */ key) => ({ key })),
      );
    case "GET keys": {
      const limit = Number(query.get("limit") ?? 1000);
      keepTo(limit >= 10 && limit <= 1000, "10 to 1,000 keys a listing");
      if (query.get("cursor") === LAPSED) throw new Error("the cursor has lapsed");
      // A short page, so that a test's listing takes several.
      const page = await namespaces[name].list({
        limit: 300,
        cursor: query.get("cursor") ?? undefined,
      });
      if (page.cursor && nextCursorLapses) {
        page.cursor = LAPSED;
        nextCursorLapses = false;
      }
      return {
        result: page.keys,
        result_info: { count: page.keys.length, cursor: page.cursor ?? "" },
      };
    }
    default:
      throw new Error(`there is no route ${route}`);
  }
}

/** @param {string} name */
async function dump(name) {
  /** @type {Record<string, unknown>} */
  const all = {};
  let cursor;
  do {
    /** @type {{keys: {name: string}[], cursor?: string}} */
    const page = await namespaces[name].list({ limit: 100, cursor });
    await Promise.all(
      page.keys.map(async (key) => (all[key.name] = await namespaces[name].get(key.name, "json"))),
    );
    cursor = page.cursor;
  } while (cursor);
  return all;
}

/**
 * @param {http.IncomingMessage} request
 * @returns {Promise<[number, unknown]>}
 */
async function answerCall(request) {
  const { pathname, searchParams } = new URL(request.url ?? "", api);
  const body = await buffer(request);
  const [, first, second] = pathname.split("/");
  if (first === "dump") return [200, await dump(second)];
  if (first === "violations") return [200, violations];
  if (first === "fail") return [200, (failures = Number(second))];
  if (first === "lapse") return [200, (nextCursorLapses = true)];
  const [, name, route] = ROUTE.exec(pathname) ?? [];
  if (request.headers.authorization !== TOKEN || name === undefined) {
    return [403, { success: false, errors: [{ code: 10000, message: "Authentication error" }] }];
  }
  return [
    200,
    {
      success: true,
      errors: [],
      ...(await serveApi(name, `${request.method} ${route}`, searchParams, body)),
    },
  ];
}

http
  .createServer(async (request, response) => {
    const url = `https://${request.headers.host}${request.url}`;
    const headers = { "user-agent": request.headers["user-agent"] ?? "" };
    const answer = await runtime.dispatchFetch(url, {
      method: request.method,
      headers,
      redirect: "manual",
    });
    await answer.arrayBuffer();
    const shown = [...answer.headers].filter(([name]) =>
      ["location", "cache-control", "x-answered-by"].includes(name),
    );
    response.writeHead(answer.status, { ...Object.fromEntries(shown), "Content-Length": 0 }).end();
  })
  .listen(Number(visitors.port), visitors.hostname);

http
  .createServer(async (request, response) => {
    const [status, answer] = await answerCall(request).catch((cause) => [500, String(cause)]);
    const text = JSON.stringify(answer);
    response.writeHead(Number(status), { "Content-Length": Buffer.byteLength(text) }).end(text);
  })
  .listen(Number(api.port), api.hostname);
