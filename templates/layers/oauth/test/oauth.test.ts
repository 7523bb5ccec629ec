import type { JWTPayload } from 'jose';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { type Listening, listen, post } from './support/http.ts';
import { type Issuer, RESOURCE, startIssuer } from './support/issuer.ts';

const METADATA_PATH = '/.well-known/oauth-protected-resource/mcp';

let issuer: Issuer;
let server: Listening;

beforeAll(async () => {
  issuer = await startIssuer();
  server = await listen({ env: { ...issuer.env, MCP_OAUTH_SCOPES: 'mcp' } });
});
afterAll(async () => {
  issuer.stop();
  await server.stop();
});

async function send(claims: JWTPayload = {}, signer = issuer): Promise<Response> {
  const token = await signer.token({ scope: 'mcp', ...claims });
  return post(server.url, { authorization: `Bearer ${token}` });
}

test('tells a client without a token where to sign in', async () => {
  const { status, headers } = await post(server.url);
  expect(status).toBe(401);
  expect(headers.get('www-authenticate')).toBe(
    `Bearer scope="mcp", resource_metadata="${new URL(METADATA_PATH, RESOURCE)}"`,
  );
  const metadata = await fetch(new URL(METADATA_PATH, server.url));
  expect(await metadata.json()).toMatchObject({
    resource: RESOURCE,
    authorization_servers: [issuer.url],
  });
});

test('serves a client with a good token', async () => {
  expect((await send()).status).toBe(200);
});

test.each([
  ['for another server', { aud: 'https://other.example.com/mcp' }],
  ['from another issuer', { iss: 'https://other.example.com' }],
  ['that has expired', { exp: 1 }],
  ['that never expires', { exp: undefined }],
  ['that only proves a sign-in', { at_hash: 'x' }],
  ['that is not valid yet', { nbf: 2 ** 32 }],
])('refuses a token %s', async (_, claims) => {
  const { status, headers } = await send(claims);
  expect(status).toBe(401);
  expect(headers.get('www-authenticate')).toContain('error="invalid_token"');
});

test('refuses a token signed with another key', async () => {
  const other = await startIssuer();
  onTestFinished(other.stop);
  expect((await send({ iss: issuer.url }, other)).status).toBe(401);
});

test('no longer takes the API key', async () => {
  expect((await post(server.url, { authorization: `Bearer ${server.key}` })).status).toBe(401);
});

test('names the scopes that a token needs', async () => {
  const { status, headers } = await send({ scope: 'other' });
  expect(status).toBe(403);
  expect(headers.get('www-authenticate')).toContain('error="insufficient_scope", scope="mcp"');
});
