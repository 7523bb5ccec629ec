import { UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  type Issuer,
  RESOURCE,
  startIssuer,
} from '../../templates/layers/oauth/test/support/issuer.ts';
import {
  call,
  freePort,
  HTTP_TEMPLATES,
  httpClient,
  MULTIPLY,
  modern,
  withHeaders,
} from '../support/http-server.ts';
import { legacy, POLL, useHttpProject } from './support.ts';

// The generated project's own tests cover issuer, audience, expiry and signature.
describe.each(HTTP_TEMPLATES)('%s with oauth', (template) => {
  const env: Record<string, string> = {};
  let issuer: Issuer;
  beforeAll(async () => {
    issuer = await startIssuer();
    Object.assign(env, issuer.env);
  });
  afterAll(() => issuer.stop());
  const setup = useHttpProject({ template, addons: ['oauth'] }, env);
  const as = async (claims = {}, { url } = setup.server) =>
    httpClient(url, await issuer.token(claims));

  test('asks for the scopes of a tool in both eras and in a batch, and only for that tool', async () => {
    const { send } = await as({ scope: 'orders:read' });
    const scoped = legacy('tools/call', { name: 'fixture_scoped' });
    const batch = [legacy('ping', {}, 2), scoped];
    for (const sent of [call('fixture_scoped'), { body: scoped }, { body: batch }]) {
      const { status, headers } = await send(sent);
      expect(status).toBe(403);
      expect(headers['www-authenticate']).toMatch(
        /"insufficient_scope", scope="orders:write", res/,
      );
    }
    expect((await send(MULTIPLY)).status).toBe(200);
  });

  test.each([
    { scope: 'a orders:write', client_id: 'app' },
    { scp: ['a', 'orders:write'], azp: 'app' },
  ])('tells a tool who calls, from %o', async (claims) => {
    const { json } = await (await as(claims)).send(call('fixture_scoped'));
    const caller = { subject: 'user-1', clientId: 'app', scopes: ['a', 'orders:write'] };
    expect(json.result.structuredContent).toEqual({ caller });
  });

  test.runIf(template === 'http')('runs the documented task, for its own user only', async () => {
    const extensions = { 'io.modelcontextprotocol/tasks': {} };
    const _meta = { 'io.modelcontextprotocol/clientCapabilities': { extensions } };
    const { json } = await (await as()).send(call('sales_report', {}, { _meta }));
    const { resultType, taskId } = json.result;
    expect(resultType).toBe('task');
    const get = withHeaders(modern('tasks/get', { taskId, _meta }), { 'mcp-name': taskId });
    const read = async (claims = {}) => (await (await as(claims)).send(get)).json;
    await expect.poll(read, POLL).toMatchObject({
      result: { status: 'completed', result: { content: [{ text: '12 mugs were sold.' }] } },
    });
    expect((await read({ sub: 'user-2' })).error.message).toContain('Task not found');
  });

  test("does not let one user resume another's call", async () => {
    const _meta = { 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } };
    const ask = (params = {}) =>
      call('fixture_ask', { about: 'a', rounds: 1 }, { _meta, ...params });
    const { requestState } = (await (await as()).send(ask())).json.result;
    expect((await (await as()).send(ask({ requestState }))).json).toHaveProperty('result');
    const other = await (await as({ sub: 'user-2' })).send(ask({ requestState }));
    expect(other.json.error.code).toBe(-32602);
  });

  if (template !== 'raw-http') return;

  test("allows for an issuer's clock being a little ahead, and no more", async () => {
    const now = Math.floor(Date.now() / 1000);
    expect((await (await as({ nbf: now + 25 })).send(MULTIPLY)).status).toBe(200);
    expect((await (await as({ exp: now - 31 })).send(MULTIPLY)).status).toBe(401);
  });

  test('lists the scopes of its tools at both metadata paths', async () => {
    for (const suffix of ['', '/mcp']) {
      const path = `/.well-known/oauth-protected-resource${suffix}`;
      const { json } = await httpClient(setup.server.url).send({ method: 'GET', path });
      expect(json).toMatchObject({ resource: RESOURCE, scopes_supported: ['orders:write'] });
    }
  });

  test('refuses unsigned, symmetric, key-bound and malformed tokens, and logs none', async () => {
    const [, payload] = (await issuer.token()).split('.');
    const tokens = [
      new UnsecuredJWT({ iss: issuer.url, aud: RESOURCE, sub: 'a', exp: 2 ** 32 }).encode(),
      `${Buffer.from('{"alg":"HS256"}').toString('base64url')}.${payload}.AAAA`,
      await issuer.token({ cnf: { jkt: 'thumbprint' } }),
      await issuer.token({ sub: undefined }),
      'a.b.c',
    ];
    for (const token of tokens) {
      expect((await httpClient(setup.server.url, token).send(MULTIPLY)).status).toBe(401);
    }
    expect(setup.server.log.join()).not.toContain(payload);
  });

  test.each([
    [
      'is down',
      async () => ({ MCP_OAUTH_ISSUER: `http://127.0.0.1:${await freePort()}` }),
      'fetch',
    ],
    ['has no keys', async () => ({ MCP_OAUTH_JWKS_URL: `${issuer.url}/none` }), 'Key Set'],
    ['is spelt otherwise', async () => ({ MCP_OAUTH_ISSUER: `${issuer.url}/` }), 'to exactly'],
  ])('answers 503 and logs why when the issuer %s', async (_, more, cause) => {
    const server = await setup.start({ ...env, ...(await more()) });
    expect((await (await as({}, server)).send(MULTIPLY)).status).toBe(503);
    await expect.poll(() => server.log.join(), POLL).toContain(cause);
  });

  test.each([
    [{ MCP_OAUTH_ISSUER: 'http://login.example.com' }, 'must be an https URL'],
    [{ MCP_OAUTH_RESOURCE: '' }, 'Set MCP_OAUTH_RESOURCE'],
    [{ MCP_OAUTH_SCOPES: '"a"' }, 'MCP_OAUTH_SCOPES'],
  ])('does not start with %o', async (more, message) => {
    await expect(setup.start({ ...env, ...more })).rejects.toThrow(message);
  });

  test('asks for the key until an issuer is set', async () => {
    const server = await setup.start();
    expect((await server.send(MULTIPLY)).status).toBe(200);
    const refused = await (await as({}, server)).send(MULTIPLY);
    expect([refused.status, refused.headers['www-authenticate']]).toEqual([401, 'Bearer']);
  });
});
