// 99 redirects to each new link, at a fixed rate:
//   k6 run --no-usage-report -e CAROM_API_KEY=... -e RATE=2000 -e DURATION=1m perf/mix.js
import { check } from "k6";
import http from "k6/http";

const ENGINE = __ENV.CAROM_ENGINE || "http://127.0.0.1:8080";
const API = __ENV.CAROM_API || "http://127.0.0.1:8081";
const RATE = Number(__ENV.RATE || 1000);
const LINKS = 1000;
const AS_JSON = {
  headers: { Authorization: `Bearer ${__ENV.CAROM_API_KEY}`, "Content-Type": "application/json" },
};

/**
 * @param {string} exec The function to run.
 * @param {number} percent Its share of the requests.
 * @returns {import("k6/options").Scenario}
 */
function scenario(exec, percent) {
  const duration = __ENV.DURATION || "30s";
  return {
    executor: "constant-arrival-rate",
    exec,
    rate: RATE * percent,
    timeUnit: "100s",
    duration,
    preAllocatedVUs: 20,
  };
}

/** @type {import("k6/options").Options} */
export const options = {
  maxRedirects: 0,
  scenarios: { reads: scenario("read", 99), writes: scenario("write", 1) },
  thresholds: { checks: ["rate==1"] },
};

/** @param {number | string} name @returns {string} */
function destination(name) {
  return `https://example.org/mix/${name}`;
}

/** @param {string} code @param {string} location @returns {void} */
function visit(code, location) {
  const answer = http.get(`${ENGINE}/${code}`, { tags: { name: "redirect" } });
  check(answer, {
    "redirects to its destination": () =>
      answer.status === 302 && answer.headers.Location === location,
  });
}

/** @returns {string[]} The codes that `read` asks for. */
export function setup() {
  const links = Array.from({ length: LINKS }, (_, at) => ({
    long_url: destination(at),
    tags: ["bench"],
  }));
  const answer = http.post(`${API}/api/v1/bulk`, JSON.stringify({ links }), AS_JSON);
  if (answer.status !== 200) {
    throw new Error(`control answers ${answer.status}: ${answer.body}`);
  }
  return /** @type {string[]} */ (answer.json("results.#.short_code"));
}

/** @param {string[]} codes @returns {void} */
export function read(codes) {
  // Even on a logarithmic scale, which is close to Zipf's law.
  const at = Math.floor(LINKS ** Math.random()) - 1;
  visit(codes[at], destination(at));
}

/** @returns {void} */
export function write() {
  const url = destination(`${__VU}-${__ITER}`);
  const answer = http.post(
    `${API}/api/v1/links`,
    JSON.stringify({ long_url: url, tags: ["bench"] }),
    AS_JSON,
  );
  if (check(answer, { "is created": () => answer.status === 201 })) {
    visit(String(answer.json("short_code")), url);
  }
}
