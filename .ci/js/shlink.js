// `node shlink.js API VISITORS KEY` drives Shlink's own client against a control and an engine. The
// key is an editor's, whose owner has the domain ann.example and no links yet.
import assert from "node:assert/strict";
import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";

const [baseUrl, visitors, apiKey] = process.argv.slice(2);
const shlink = new ShlinkApiClient(new FetchHttpClient(), { baseUrl, apiKey });
const BRANDED = { shortCode: "sale", domain: "ann.example" };
const ANDROID =
  "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Mobile Safari/537.36";
const problem = (/** @type {string} */ kind) => ({ type: `https://shlink.io/api/error/${kind}` });

/** @type {(path: string, agent?: string) => Promise<string | undefined>} */
const visit = (path, agent = "curl/8") =>
  new Promise((resolve, reject) => {
    const headers = { Host: "ann.example", "User-Agent": agent, Referer: "https://news.example/a" };
    get(visitors + path, { headers }, (answer) => resolve(answer.resume().headers.location)).on(
      "error",
      reject,
    );
  });

async function shortUrls() {
  const plain = await shlink.createShortUrl({
    longUrl: "https://example.org/plain",
    tags: ["a"],
    shortCodeLength: 5,
  });
  assert.match(plain.shortUrl, /^https:\/\/go\.example\/\w{5}$/);
  const found = await shlink.createShortUrl({
    longUrl: "https://example.org/plain",
    tags: ["a"],
    findIfExists: true,
  });
  assert.equal(found.shortCode, plain.shortCode);
  const sale = {
    longUrl: "https://example.org/sale",
    customSlug: "sale",
    domain: "ann.example",
    tags: ["a", "b"],
  };
  const made = await shlink.createShortUrl({
    ...sale,
    title: "Sale",
    validUntil: "2100-01-01T00:00:00+01:00",
  });
  assert.deepEqual(
    [made.shortUrl, made.meta.validUntil],
    ["https://ann.example/sale", "2099-12-31T23:00:00+00:00"],
  );
  await assert.rejects(shlink.createShortUrl(sale), problem("non-unique-slug"));
  await assert.rejects(shlink.createShortUrl({ longUrl: "no url" }), problem("invalid-data"));

  const edited = await shlink.updateShortUrl(BRANDED, {
    longUrl: "https://example.org/new",
    validUntil: null,
  });
  assert.deepEqual([edited.title, edited.meta.validUntil], ["Sale", null]);
  assert.deepEqual(await shlink.getShortUrl(BRANDED), edited);
  assert.equal(await visit("/sale?a=1"), "https://example.org/new?a=1");

  const page = await shlink.listShortUrls({
    itemsPerPage: 1,
    page: "2",
    orderBy: { field: "longUrl", dir: "ASC" },
  });
  assert.deepEqual([page.data[0].shortCode, page.pagination.pagesCount], [plain.shortCode, 2]);
  assert.equal((await shlink.listShortUrls({ tags: ["a", "b"], tagsMode: "all" })).data.length, 1);
  assert.equal((await shlink.listShortUrls({ searchTerm: "plain" })).data.length, 1);
  await shlink.deleteShortUrl(plain);
  await assert.rejects(shlink.getShortUrl(plain), problem("short-url-not-found"));
}

async function rules() {
  /** @type {import("@shlinkio/shlink-js-sdk/api-contract").ShlinkRedirectRuleData[]} */
  const redirectRules = [
    {
      longUrl: "https://example.org/app",
      conditions: [{ type: "device", matchKey: null, matchValue: "android" }],
    },
    {
      longUrl: "https://example.org/mail",
      conditions: [{ type: "query-param", matchKey: "from", matchValue: "mail" }],
    },
  ];
  await shlink.setShortUrlRedirectRules(BRANDED, { redirectRules });
  const stored = await shlink.getShortUrlRedirectRules(BRANDED);
  assert.deepEqual(
    stored.redirectRules,
    redirectRules.map((rule, at) => ({ ...rule, priority: at + 1 })),
  );
  assert.equal(await visit("/sale", ANDROID), "https://example.org/app");
  assert.equal(await visit("/sale?from=mail"), "https://example.org/mail?from=mail");
}

async function visits() {
  while ((await shlink.getVisitsOverview()).nonOrphanVisits.total < 3) await sleep(50);
  assert.deepEqual((await shlink.getShortUrl(BRANDED)).visitsSummary, {
    total: 3,
    nonBots: 1,
    bots: 2,
  });
  const people = await shlink.getShortUrlVisits(BRANDED, { excludeBots: true });
  assert.deepEqual(
    [people.data.length, people.data[0].referer, people.data[0].potentialBot],
    [1, "https://news.example/", false],
  );
  for (const list of [
    shlink.getTagVisits("b"),
    shlink.getDomainVisits("ann.example"),
    shlink.getNonOrphanVisits(),
  ]) {
    assert.equal((await list).data.length, 3);
  }
  const last = await shlink.getNonOrphanVisits({ itemsPerPage: 2, page: 2 });
  assert.deepEqual([last.data.length, last.pagination.totalItems], [1, 3]);
  assert.deepEqual(
    (await shlink.getNonOrphanVisits({ endDate: "2020-01-01T00:00:00+00:00" })).data,
    [],
  );
  await assert.rejects(shlink.getOrphanVisits(), { status: 501 });
}

async function tags() {
  await assert.rejects(shlink.editTag({ oldName: "a", newName: "b" }), problem("tag-conflict"));
  await shlink.editTag({ oldName: "a", newName: "c" });
  await shlink.deleteTags(["b"]);
  assert.deepEqual((await shlink.listTags()).data, ["c"]);
  const visitsSummary = { total: 3, nonBots: 1, bots: 2 };
  assert.deepEqual((await shlink.tagsStats()).data, [
    { tag: "c", shortUrlsCount: 1, visitsSummary },
  ]);
}

async function domains() {
  await shlink.editDomainRedirects({
    domain: "ann.example",
    baseUrlRedirect: "https://example.org/home",
  });
  const [usual, own, ...others] = (await shlink.listDomains()).data;
  assert.deepEqual(
    [usual.domain, usual.isDefault, own.domain, others],
    ["go.example", true, "ann.example", []],
  );
  assert.equal(own.redirects.baseUrlRedirect, "https://example.org/home");
  assert.equal(await visit("/"), "https://example.org/home");
}

async function server() {
  assert.equal((await shlink.health()).status, "pass");
  await assert.rejects(shlink.mercureInfo(), problem("mercure-not-configured"));
  const stranger = new ShlinkApiClient(new FetchHttpClient(), { baseUrl, apiKey: "wrong" });
  await assert.rejects(stranger.listShortUrls(), problem("invalid-api-key"));
}

for (const part of [shortUrls, rules, visits, tags, domains, server]) await part();
