import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Listening, listen, post } from './http.ts';

const APP = 'https://app.example.com';

let server: Listening;
let authorization: string;

beforeAll(async () => {
  // No service starts, so these tests need no database.
  server = await listen({ env: { MCP_ALLOWED_ORIGINS: APP, MCP_VERIFY: '1' } });
  authorization = `Bearer ${server.key}`;
});
afterAll(() => server.stop());

test('serves a client that has the key', async () => {
  expect((await post(server.url, { authorization })).status).toBe(200);
});

test('answers /health without a key', async () => {
  const response = await fetch(new URL('/health', server.url));
  expect(await response.json()).toEqual({ status: 'ok' });
});

test('takes the key only from the Authorization header', async () => {
  const responses = await Promise.all([
    post(server.url),
    post(server.url, { authorization: 'Bearer wrong' }),
    post(server.url, { 'x-api-key': server.key }),
    post(`${server.url}?access_token=${server.key}`),
  ]);
  for (const { status, headers } of responses) {
    expect([status, headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
  }
  expect(server.stderr()).not.toContain(server.key);
});

test('admits only the web pages that are listed', async () => {
  const listed = await post(server.url, { authorization, origin: APP });
  expect(listed.headers.get('access-control-allow-origin')).toBe(APP);
  const foreign = await post(server.url, { authorization, origin: 'https://other.example.com' });
  expect(foreign.status).toBe(403);
});

test('refuses a body over 4 MB', async () => {
  const message = { method: 'ping', params: { padding: 'x'.repeat(4 * 1024 * 1024) } };
  expect((await post(server.url, { authorization }, message)).status).toBe(413);
});

test.each(['', 'short'])('does not start with the key "%s"', async (key) => {
  await expect(listen({ env: { MCP_API_KEY: key } })).rejects.toThrow(/with 1\.\nMCP_API_KEY/);
});
