import { UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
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
import { HIERARCHY, resourceScopeCases, toolScopeCases } from './scope-cases.ts';
import { beAsked, shakeHands } from './session-cases.ts';
import { legacy, POLL, useHttpProject } from './support.ts';

// The generated project's own tests cover issuer, audience, expiry and signature.
describe.each(HTTP_TEMPLATES)('%s with oauth', (template) => {
  const env: Record<string, string> = {};
  let issuer: Issuer;
  beforeAll(async () => {
    issuer = await startIssuer();
    Object.assign(env, issuer.env, { MCP_SCOPE_HIERARCHY: HIERARCHY });
  });
  afterAll(() => issuer.stop());
  const setup = useHttpProject({ template, addons: ['oauth'] }, env);
  const as = async (claims = {}, { url } = setup.server) =>
    httpClient(url, await issuer.token(claims));

  toolScopeCases((scope) => as({ scope }));
  if (template === 'http') resourceScopeCases((scope) => as({ scope }), 'user-1');

  test("does not let one user answer another's question", async () => {
    const [owner, other] = [await as(), await as({ sub: 'user-2' })];
    const headers = await shakeHands(owner);
    const { answer: body } = await beAsked(owner, headers);
    expect((await other.send({ body, headers })).status).toBe(400);
    expect((await owner.send({ body, headers })).status).toBe(202);
  });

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
    const caller = {
      subject: 'user-1',
      clientId: 'app',
      scopes: ['a', 'orders:write', 'orders:read'],
    };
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

  test('does not read * in a token as every scope', async () => {
    expect((await (await as({ scope: '*' })).send(call('fixture_scoped'))).status).toBe(403);
  });

  test('limits each user apart', async () => {
    const server = await setup.start({ ...env, MCP_RATE_LIMIT: '1' });
    const { send } = await as({}, server);
    await expect.poll(async () => (await send(MULTIPLY)).status, POLL).toBe(429);
    expect((await (await as({ sub: 'user-2' }, server)).send(MULTIPLY)).status).toBe(200);
  });

  test.each([
    [401, { nonce: 'n' }, 'JWT'],
    [401, { auth_time: 1 }, undefined],
    [401, { at_hash: 'h', scope: 'a' }, undefined],
    [401, { token_use: 'id' }, undefined],
    [401, { typ: 'Refresh', scope: 'a' }, 'JWT'],
    [401, { events: {} }, 'JWT'],
    [401, {}, 'logout+jwt'],
    [200, { auth_time: 1 }, 'application/AT+JWT'],
    [200, { typ: 'Bearer', nonce: 'n', scope: 'a' }, 'JWT'],
  ])('answers %i to a token with %o and the type %s', async (status, claims, type) => {
    const { send } = httpClient(setup.server.url, await issuer.token(claims, type));
    expect((await send(MULTIPLY)).status).toBe(status);
  });

  test('serves by known keys for six hours while the issuer is down, and backs off', async () => {
    const own = await startIssuer();
    onTestFinished(own.stop);
    const setClock = (minutes: number) => setup.sandbox.write('minutes', String(minutes));
    const read = `require('fs').readFileSync(${JSON.stringify(setClock(0))}, 'utf8')`;
    const clock = setup.sandbox.write(
      'clock.cjs',
      `const now = Date.now(); Date.now = () => now + 60e3 * ${read}`,
    );
    const server = await setup.start({ ...own.env, NODE_OPTIONS: `-r ${clock}` });
    const { send } = httpClient(server.url, await own.token());
    const statusAt = async (minutes: number) => {
      setClock(minutes);
      return (await send(MULTIPLY)).status;
    };
    expect(await statusAt(0)).toBe(200);
    own.stop();
    for (let turn = 0; turn < 20; turn++) expect(await statusAt(11)).toBe(200);
    expect(server.log.filter((line) => line.includes('oauth_keys_unavailable'))).toHaveLength(1);
    expect([await statusAt(359), await statusAt(361)]).toEqual([200, 503]);
  });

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
