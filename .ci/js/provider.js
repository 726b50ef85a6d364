// `node provider.js CALLBACK ISSUER...` runs npm's oidc-provider at each of these URLs, all with one
// signing key. Whoever types a name is that person, and is in the group `team-` plus that name.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [callback, ...issuers] = process.argv.slice(2);
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
  format: "jwk",
});

/** @type {(id: string) => import("oidc-provider").ClientMetadata} */
const client = (id) => ({
  client_id: id,
  client_secret: "secret",
  redirect_uris: [callback],
  grant_types: ["authorization_code", "client_credentials"],
});

/** @type {import("oidc-provider").Configuration} */
const configuration = {
  clients: [client("carom"), client("other")],
  jwks: { keys: [key] },
  cookies: { keys: ["secret"] },
  pkce: { required: () => true },
  claims: { email: ["email"], profile: ["groups"] },
  findAccount: (_, name) => ({
    accountId: name,
    claims: () => ({
      sub: name,
      email: `${name}@example.org`,
      groups: name.split("+").map((team) => `team-${team}`),
    }),
  }),
  extraTokenClaims: (_, token) =>
    token.kind === "ClientCredentials" ? { groups: ["team-ann"] } : undefined,
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      // A program asks for `urn:AUDIENCE:SECONDS`, and gets a JWT for that audience and lifetime.
      getResourceServerInfo: (_, resource) => {
        const [, audience, seconds] = resource.split(":");
        return { scope: "", audience, accessTokenTTL: Number(seconds), accessTokenFormat: "jwt" };
      },
    },
  },
};

/**
 * The provider's own pages load a font from the internet, so this one asks for the name.
 * @param {Provider} provider
 * @param {import("node:http").IncomingMessage} request
 * @param {import("node:http").ServerResponse} response
 */
async function interact(provider, request, response) {
  const accountId = new URL(request.url ?? "", provider.issuer).searchParams.get("login");
  if (!accountId) {
    response
      .setHeader("Content-Type", "text/html")
      .end('<form><label>Name <input name="login"></label></form>');
    return;
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
  grant.addOIDCScope(String(params.scope));
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

for (const issuer of issuers) {
  const provider = new Provider(issuer, configuration);
  const answer = provider.callback();
  const { hostname, port } = new URL(issuer);
  createServer((request, response) => {
    if (request.url?.startsWith("/interaction/")) interact(provider, request, response);
    else answer(request, response);
  }).listen(Number(port), hostname);
}
