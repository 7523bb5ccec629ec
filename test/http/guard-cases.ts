import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { call, httpClient, MULTIPLY, withHeaders } from '../support/http-server.ts';
import { POLL, type Setup } from './support.ts';

export const APP = 'https://app.example.com';

export function guardCases(setup: Setup) {
  const send = (headers: Record<string, string | undefined>) =>
    setup.server.send(withHeaders(MULTIPLY, headers));

  test.each([
    ['localhost', 200],
    ['LOCALHOST:9', 200],
    ['[::1]:3202', 200],
    ['mcp.example.com:8443', 200],
    ['[fd00::1]', 200],
    ['other.example.com', 403],
    ['localhost.example.com', 403],
    ['127.0.0.1.example.com', 403],
    ['localhost:80@example.com', 403],
    ['192.0.2.1', 403],
  ])('answers the Host %s with %i', async (host, status) => {
    expect((await send({ host })).status).toBe(status);
  });

  test.each([
    ['http://localhost:6274', 200],
    ['https://[::1]', 200],
    ['http://app.example.com', 403],
    [`${APP}:8443`, 403],
    [`${APP}.example.org`, 403],
    ['http://localhost.example.com', 403],
    ['https://mcp.example.com', 403],
    ['null', 403],
    ['', 403],
  ])('answers the unlisted Origin "%s" with %i, and no CORS', async (origin, status) => {
    const answer = await send({ origin });
    expect(answer.status).toBe(status);
    expect(answer.headers).not.toHaveProperty('access-control-allow-origin');
  });

  test('gives a listed origin a preflight without the key, and readable answers', async () => {
    const asked = 'authorization,content-type,mcp-param-region';
    const headers = {
      origin: APP,
      authorization: undefined,
      'access-control-request-headers': asked,
    };
    expect(await setup.server.send({ method: 'OPTIONS', headers })).toMatchObject({
      status: 204,
      headers: { 'access-control-allow-origin': APP, 'access-control-allow-headers': asked },
    });
    const cors = { 'access-control-allow-origin': APP, vary: 'Origin' };
    expect((await send({ origin: APP })).headers).toMatchObject(cors);
    expect((await send({ origin: APP, authorization: undefined })).headers).toMatchObject({
      ...cors,
      'access-control-expose-headers': expect.stringContaining('WWW-Authenticate'),
    });
  });

  test('takes the key as a bearer token and in no other way', async () => {
    const { key, url } = setup.server;
    const answers = await Promise.all([
      ...[undefined, 'Bearer', key, `Basic ${key}`].map((authorization) => send({ authorization })),
      ...[`${key}x`, key.slice(1), 'x'.repeat(key.length)].map((wrong) =>
        httpClient(url, wrong).send(MULTIPLY),
      ),
      send({ authorization: undefined, 'x-api-key': key }),
      httpClient(url).send({ ...MULTIPLY, path: `/mcp?access_token=${key}&api_key=${key}` }),
    ]);
    for (const { status, headers } of answers) {
      expect([status, headers['www-authenticate']]).toEqual([401, 'Bearer']);
    }
    expect((await send({ authorization: `bearer ${key}` })).status).toBe(200);
  });

  test('answers /health without a key, by address but not by a foreign name', async () => {
    const health = (host: string) =>
      httpClient(setup.server.url).send({ method: 'GET', path: '/health', headers: { host } });
    expect((await health('localhost')).json).toEqual({ status: 'ok' });
    expect((await health('192.0.2.1:3202')).status).toBe(200);
    expect((await health('other.example.com')).status).toBe(403);
  });

  test('does not advertise OAuth', async () => {
    const path = '/.well-known/oauth-protected-resource/mcp';
    expect((await setup.server.send({ method: 'GET', path })).status).toBe(404);
  });

  test('logs JSON lines, without the key or arguments', async () => {
    const server = await setup.start({ MCP_API_KEY_SCOPES: '*' });
    await server.send(call('timestamp', { timezone: 'private-argument' }));
    await httpClient(server.url, 'private-token').send({ path: `/mcp?key=${server.key}` });
    await expect.poll(() => server.log.length, POLL).toBe(3);
    expect(server.log.map((line) => JSON.parse(line))).toMatchObject([
      { event: 'listening', url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/) },
      { event: 'request', level: 'info', status: 200, method: 'tools/call', tool: 'timestamp' },
      { event: 'request', level: 'warn', status: 401, refused: 'invalid_token' },
    ]);
    expect(server.log.join()).not.toMatch(new RegExp(`private|${server.key}`));
  });
}

/** `plumbing` gives the text of the code that reads the settings. */
export function settingCases(setup: Setup, plumbing: () => string) {
  const run = (env: Record<string, string>) =>
    setup.sandbox.run(...setup.command, { env: { PORT: '0', ...env } });
  const KEY = 'k'.repeat(32);

  test.each([
    [{ MCP_API_KEY: '' }, 'MCP_API_KEY is not set'],
    [{ MCP_API_KEY: KEY.slice(1) }, 'shorter than 32'],
    [{ MCP_API_KEY: `${KEY}é` }, 'a header cannot carry'],
    [{ MCP_ENV_FILE: 'shop/.env.example' }, 'still the example value'],
    [{ MCP_ENV_FILE: 'missing.env' }, 'Cannot read missing.env'],
    [{ MCP_API_KEY: KEY, MCP_STATE_SECRET: KEY }, 'MCP_STATE_SECRET'],
    [{ PORT: '80a' }, 'PORT must be a whole number'],
    [{ MCP_ALLOWED_HOSTS: 'https://mcp.example.com' }, 'takes names'],
    [{ MCP_ALLOWED_ORIGINS: '*' }, 'takes origins'],
    [{ MCP_ALLOWED_ORIGINS: 'localhost:3000' }, 'takes origins'],
    [{ MCP_OAUTH_ISSUER: 'https://login.example.com' }, 'add oauth'],
    [{ MCP_OAUTH_SCOPES: 'mcp' }, 'add oauth'],
    [{ MCP_RATE_LIMIT: '10/s' }, 'MCP_RATE_LIMIT must'],
    [{ MCP_API_KEY_SCOPES: '"a"' }, 'MCP_API_KEY_SCOPES takes'],
    [{ MCP_SCOPE_HIERARCHY: 'admin' }, 'MCP_SCOPE_HIERARCHY takes'],
  ])('exits 1 with one line on %o', async (env, message) => {
    const { exitCode, stderr } = await run(env);
    expect([exitCode, stderr.split('\n')]).toEqual([1, [expect.stringContaining(message)]]);
  });

  test('gives tools the variables in .env, but not its own secrets', async () => {
    const text = `MCP_STATE_SECRET=${'s'.repeat(32)}\nSHOP_TOKEN=1\n`;
    const server = await setup.start({
      MCP_API_KEY: KEY,
      MCP_ENV_FILE: setup.sandbox.write('c.env', text),
    });
    const { names } = (await server.send(call('fixture_variables'))).json.result.structuredContent;
    expect(names.filter((name: string) => /KEY|SECRET|TOKEN/.test(name))).toEqual(['SHOP_TOKEN']);
  });

  test('says when the port is taken', async () => {
    const { port } = new URL(setup.server.url);
    expect((await run({ PORT: port })).stderr).toContain(`Port ${port} is in use`);
  });

  test('reads an untidy .env saved on Windows, and names the cause for UTF-16', async () => {
    const text = `\uFEFFnote\r\nMCP_API_KEY="${KEY}"\r\n  \r\n# Note\r\tMCP_ALLOWED_HOSTS=a.example\r\n`;
    const server = await setup.start({ MCP_ENV_FILE: setup.sandbox.write('a.env', text) });
    const sent = withHeaders(MULTIPLY, { host: 'a.example' });
    expect((await httpClient(server.url, KEY).send(sent)).status).toBe(200);
    const MCP_ENV_FILE = setup.sandbox.write('b.env', Buffer.from(text, 'utf16le'));
    expect((await run({ MCP_ENV_FILE })).stderr).toContain('saved as UTF-8');
  });

  test('keeps its key private, and lists every setting in .env.example', () => {
    const { project } = setup;
    if (process.platform !== 'win32') expect(statSync(project.at('.env')).mode & 0o777).toBe(0o600);
    const read = plumbing().matchAll(/(?:\("|env\.)(MCP_\w*[A-Z]|HOST|PORT)\b/g);
    const listed = new Set([...project.read('.env.example').match(/\w+/g)!, 'MCP_OAUTH_ISSUER']);
    const names = [...read].map((match) => match[1]!);
    expect(names).toContain('MCP_ALLOWED_HOSTS');
    expect(names.filter((name) => !listed.has(name) && name !== 'MCP_VERIFY')).toEqual([]);
  });
}
