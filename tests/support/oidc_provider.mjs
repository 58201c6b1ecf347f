// A real OpenID Connect provider on loopback. Whoever has the cookie `claims` signs in as those.
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [port, redirectUri] = process.argv.slice(2);
const accounts = new Map();
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "decide", client_secret: "only-for-tests", redirect_uris: [redirectUri] }],
  claims: { email: ["email", "email_verified"], profile: ["preferred_username"], groups: ["groups"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  findAccount: (_context, id) => ({ accountId: id, claims: () => accounts.get(id) }),
});

async function signIn(request, response) {
  const claims = JSON.parse(Buffer.from(request.headers.cookie.match(/claims=(\w+)/)[1], "hex"));
  accounts.set(claims.sub, claims);
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: claims.sub, clientId: "decide" });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId: claims.sub }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

const serve = provider.callback();
createServer((request, response) =>
  (request.url.startsWith("/interaction/") ? signIn : serve)(request, response),
).listen(Number(port), "127.0.0.1");
