import { afterEach, expect, test, vi } from 'vitest';
import { callApi } from '../../src/rest/call.ts';
import type { Api, ApiRequest } from '../../src/rest/types.ts';
import { sendJson, useMockApi } from '../support/mock-api.ts';

const SECRET = 'not-a-real-secret';
const mock = await useMockApi();
const elsewhere = await useMockApi();
const api: Api = {
  baseUrl: `${mock.url}/v1`,
  baseUrlVariable: 'TEST_BASE_URL',
  credentials: {
    token: { type: 'bearer', variable: 'TEST_TOKEN' },
    oauth: { type: 'bearer', variable: 'TEST_TOKEN', override: 'TEST_OAUTH' },
    login: { type: 'basic', variable: 'TEST_LOGIN' },
    key: { type: 'query', name: 'key', variable: 'TEST_KEY' },
  },
};

const call = (request: Partial<ApiRequest> = {}) =>
  callApi(api, new AbortController(), { method: 'GET', path: '/pets', ...request });

afterEach(() => vi.unstubAllEnvs());

test('sends the first credential that is set', async () => {
  vi.stubEnv('TEST_KEY', SECRET);
  const result = await call({ security: [['token'], ['key']] });
  expect(result).toMatchObject({ status: 200, body: { ok: true }, truncated: false });
  expect(mock.received).toMatchObject([{ url: `/v1/pets?key=${SECRET}` }]);
});

test('a missing credential fails the call and names the variable', async () => {
  await expect(call({ security: [['token']] })).rejects.toMatchObject({
    code: 'MISSING_CREDENTIAL',
    message: expect.stringContaining('TEST_TOKEN'),
  });
  expect(mock.received).toEqual([]);
});

test('a failure gives the method, path and status, and hides the credential', async () => {
  vi.stubEnv('TEST_TOKEN', SECRET);
  mock.respond = (response, { headers }) => sendJson(response, { bad: headers.authorization }, 401);
  await expect(call({ security: [['token']] })).rejects.toMatchObject({
    code: 'API_ERROR',
    retryable: false,
    message: 'GET /pets failed with status 401: {"bad":"Bearer ***"}',
    details: { method: 'GET', path: '/pets', status: 401 },
  });
});

test.for<[Partial<ApiRequest>, number, boolean]>([
  [{}, 503, true],
  [{}, 501, false],
  [{ repeatable: false }, 503, false],
  [{ method: 'PUT' }, 503, true],
  [{ method: 'POST' }, 503, false],
  [{ method: 'POST' }, 408, false],
  [{ method: 'POST' }, 429, true],
  [{ method: 'POST', repeatable: true }, 503, true],
])('%j that fails with %i is retryable: %s', async ([request, status, retryable]) => {
  mock.respond = (response) => sendJson(response, {}, status);
  await expect(call(request)).rejects.toMatchObject({ retryable });
});

const MAY_HAVE_RUN = {
  retryable: false,
  message: expect.stringContaining('may have taken effect'),
};

test('a POST that gets no answer may have taken effect', async () => {
  mock.respond = (response) => response.destroy();
  await expect(call({ method: 'POST' })).rejects.toMatchObject(MAY_HAVE_RUN);
  await expect(call()).rejects.toMatchObject({ retryable: true });
});

test('so may a POST whose result cannot be fetched', async () => {
  mock.respond = (response, { method }) =>
    method === 'POST'
      ? response.writeHead(303, { location: '/receipt' }).end()
      : sendJson(response, {}, 429);
  await expect(call({ method: 'POST' })).rejects.toMatchObject(MAY_HAVE_RUN);
});

test('the answer after a redirect says whose it is', async () => {
  mock.respond = (response, { method }) =>
    method === 'POST'
      ? response.writeHead(302, { location: '/login' }).end()
      : sendJson(response, 'Sign in');
  expect((await call({ method: 'POST' })).note).toBe(
    'POST /pets was redirected, and this is the answer to GET /login. Check that the request took effect.',
  );
});

test.for(['Bot ', 'Token token='])('a key after "%s" is hidden without it too', async (scheme) => {
  vi.stubEnv('TEST_KEY', scheme + SECRET);
  mock.respond = (response) => sendJson(response, SECRET);
  expect((await call({ security: [['key']] })).body).toBe('***');
});

test('a DELETE is not sent again to the page that it leads back to', async () => {
  mock.respond = (response) => response.writeHead(302, { location: '/owner' }).end();
  await expect(call({ method: 'DELETE' })).rejects.toMatchObject({ code: 'API_REDIRECT' });
  expect(mock.received).toHaveLength(1);
});

test('schemes share a token, unless one has its own', async () => {
  vi.stubEnv('TEST_TOKEN', SECRET);
  await call({ security: [['oauth']] });
  vi.stubEnv('TEST_OAUTH', 'its-own');
  await call({ security: [['oauth']] });
  const sent = mock.received.map(({ headers }) => headers.authorization);
  expect(sent).toEqual([`Bearer ${SECRET}`, 'Bearer its-own']);
});

test.for([
  [SECRET, `${SECRET}:`],
  [`ann:${SECRET}`, `ann:${SECRET}`],
])('the login %s is sent as %s, and hidden', async ([value, sent = '']) => {
  vi.stubEnv('TEST_LOGIN', value);
  mock.respond = (response, { headers }) => sendJson(response, [headers.authorization, SECRET]);
  expect((await call({ security: [['login']] })).body).toEqual(['Basic ***', '***']);
  expect(mock.received[0]?.headers.authorization).toBe(`Basic ${btoa(sent)}`);
});

test('an empty file path names the top folder, in a read only', async () => {
  const empty = (name: string, method = 'GET') =>
    call({ method, path: `/files/{${name}}`, parameters: [{ in: 'path', name, value: '' }] });
  await empty('path');
  await expect(empty('path', 'DELETE')).rejects.toMatchObject({ code: 'BAD_ARGUMENT' });
  await expect(empty('id')).rejects.toMatchObject({ code: 'BAD_ARGUMENT' });
  expect(mock.received).toMatchObject([{ url: '/v1/files/' }]);
});

test('a redirect within the origin is followed with the credential', async () => {
  vi.stubEnv('TEST_KEY', SECRET);
  mock.respond = (response, { url }) =>
    url.startsWith('/v2')
      ? sendJson(response, 1)
      : response.writeHead(307, { location: '/v2' }).end();
  await call({ security: [['key']] });
  expect(mock.received[1]?.url).toBe(`/v2?key=${SECRET}`);
});

test('a redirect to another origin is not followed', async () => {
  vi.stubEnv('TEST_TOKEN', SECRET);
  mock.respond = (response) => response.writeHead(302, { location: elsewhere.url }).end();
  await expect(call({ security: [['token']] })).rejects.toMatchObject({ code: 'API_REDIRECT' });
  expect(elsewhere.received).toEqual([]);
});

test('a header value cannot add a header', async () => {
  const request = call({ parameters: [{ in: 'header', name: 'x-id', value: 'a\r\nx-admin: 1' }] });
  await expect(request).rejects.toMatchObject({ code: 'BAD_ARGUMENT' });
});
