import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { search } from '../../src/index.ts';
import { httpGet, jsonOf, redirected } from '../../src/sources/http-get.ts';
import { plainText, registryUrl } from '../../src/sources/registry/client.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { replying, startRegistry } from './registry-mock.ts';

const LONG_AGO = Date.now() - 3_600_000;
const NOW = { 'retry-after': '0' };

async function setUp(fillers = 0) {
  const registry = await startRegistry();
  onTestFinished(registry.close);
  const sandbox = testSandbox();
  sandbox.env.MCP_REGISTRY_URL = registry.url;
  const add = (name: string, description = '', more = {}) =>
    registry.publish({ name, description, ...more }, LONG_AGO);
  for (let count = 0; count < fillers; count++) add(`com.example/filler-${count}`);
  const find = (query: string, more = {}) => search({ query, host: sandbox.host, ...more });
  const names = async (query: string, more = {}) =>
    (await find(query, more)).servers.map(({ name, version }) => `${name} ${version}`);
  const cacheFile = () => `~/.cache/mcp-install/${readdirSync(sandbox.at('~/.cache/mcp-install'))}`;
  const age = (hours: number) => {
    const copy = sandbox.readJson(cacheFile());
    const at = Date.now() - hours * 3_600_000;
    sandbox.write(cacheFile(), JSON.stringify({ ...copy, checkedAt: at, listedAt: at }));
  };
  return { ...sandbox, registry, add, find, names, cacheFile, age };
}

test('finds words in names and descriptions on any page, best first, and then asks nothing', async () => {
  const { registry, add, names, find } = await setUp(230);
  add('io.github.a/notes', 'Keeps notes in GitHub issues');
  add('io.github.b/weather', 'Forecasts');
  add('io.github.c/github-old', 'GitHub');
  add('io.github.d/github-tools', 'Pull requests and issues');
  add('io.github.github/github-mcp-server', 'Repositories');
  registry.mark('io.github.c/github-old', '1.0.0', 'deprecated');

  expect(await names('GitHub')).toEqual([
    'io.github.github/github-mcp-server 1.0.0',
    'io.github.d/github-tools 1.0.0',
    'io.github.a/notes 1.0.0',
    'io.github.c/github-old 1.0.0',
  ]);
  expect(await names('an mcp server for github ISSUES pull')).toHaveLength(1);
  expect(await names('io.github.b/weather')).toEqual(['io.github.b/weather 1.0.0']);
  expect(await find('filler', { limit: 2 })).toMatchObject({ total: 230, servers: [{}, {}] });
  expect(registry.requests).toHaveLength(3);
});

test('after an hour it fetches only what changed: new, deprecated and deleted versions', async () => {
  const { registry, add, names, find, age } = await setUp(150);
  for (const name of ['grows', 'falls', 'goes', 'fades']) add(`com.acme/${name}`);
  add('com.acme/falls', '', { version: '2.0.0' });
  await find('acme');
  registry.publish({ name: 'com.acme/grows', version: '1.1.0' });
  registry.mark('com.acme/falls', '2.0.0', 'deleted');
  registry.mark('com.acme/goes', '1.0.0', 'deleted');
  registry.mark('com.acme/fades', '1.0.0', 'deprecated', 'Use grows');
  age(2);
  registry.requests.length = 0;

  expect(await names('acme')).toEqual([
    'com.acme/falls 1.0.0',
    'com.acme/grows 1.1.0',
    'com.acme/fades 1.0.0',
  ]);
  expect((await find('fades')).servers).toMatchObject([{ statusMessage: 'Use grows' }]);
  expect(registry.requests).toHaveLength(3);
});

test('says so when it answers from an old copy, and each registry has its own', async () => {
  const { registry, add, find, age, mcpInstall } = await setUp();
  add('com.acme/notes', 'Notes \x1b]0;title\x07\n\u202e here');
  await find('notes');
  const other = await startRegistry();
  onTestFinished(other.close);
  age(49);
  registry.close();

  const { stdout, exitCode } = await mcpInstall(['search', 'notes']);
  expect(exitCode).toBe(0);
  expect(stdout).toContain('com.acme/notes  1.0.0  nothing to install\n  Notes ]0;title here\n');
  expect(stdout).toMatch(/from an old copy, made 2 days ago\. .*refused/);
  expect((await find('notes')).stale?.code).toBe('unreachable');
  expect((await find('notes', { registry: other.url })).total).toBe(0);
});

test('a first reading that is cut short fails, and the next goes on where it stopped', async () => {
  const { registry, find, write, cacheFile } = await setUp(250);
  registry.faults.push(undefined, undefined, replying(500, '{"detail":"No \\u001b[2Jdatabase"}'));
  await expect(find('filler')).rejects.toThrow('HTTP 500: No [2Jdatabase');
  expect((await find('filler')).total).toBe(250);
  expect(registry.requests).toHaveLength(4);

  write(cacheFile(), '{"format":1,"servers":[nu');
  expect((await find('filler')).total).toBe(250);
});

test('a 429 is waited out, unless the wait is long', async () => {
  const { registry, find } = await setUp(1);
  registry.faults.push(replying(429, '', { 'retry-after': '600' }), replying(429, '', NOW));
  await expect(find('filler')).rejects.toMatchObject({
    code: 'rate-limited',
    hint: 'Try again in 10m.',
  });
  expect((await find('filler')).total).toBe(1);
});

const endless = replying(200, '{"servers":[],"metadata":{"nextCursor":"a"}}');
test.each([
  ['bad-reply', replying(200, '<html>Sign in</html>')],
  ['bad-reply', replying(200, '{"servers":5}')],
  ['bad-reply', replying(200, '{"servers":[null,{"server":{"name":"--x"}}]}')],
  ['bad-reply', replying(404)],
  ['bad-reply', endless],
  ['registry-refused', replying(401)],
  ['too-large', replying(200, '', { 'content-length': 2 ** 30 })],
  ['unreachable', replying(200, 'not gzip', { 'content-encoding': 'gzip' })],
  ['bad-redirect', replying(302, '', { location: '/' })],
])('a broken registry gives %s (%#)', async (code, fault) => {
  const { registry, find } = await setUp();
  registry.faults.push(...Array(10).fill(fault));
  await expect(find('x')).rejects.toMatchObject({ code });
});

test.each([
  ['before its reply', () => {}],
  ['in its reply', (_, response) => response.write('{')],
])('a server that stalls %s is given up on', async (_, fault) => {
  const { registry, host } = await setUp();
  registry.faults.push(fault);
  const got = httpGet(new URL(registry.url), { mostMegabytes: 1, timeoutMs: 50 }, { host }, jsonOf);
  await expect(got).rejects.toMatchObject({ code: 'timed-out' });
});

test('the token goes to MCP_REGISTRY_URL alone, and follows no redirect', async () => {
  const { registry, env, find } = await setUp();
  const other = await startRegistry();
  onTestFinished(other.close);
  env.MCP_REGISTRY_TOKEN = 'hush';
  registry.faults.push(replying(307, '', { location: `${other.url}/v0.1/servers` }));
  await find('x');
  await find('x', { registry: other.url });
  const sent = [...registry.requests, ...other.requests].map((it) => it.headers.authorization);
  expect(sent).toEqual(['Bearer hush', undefined, undefined]);
});

describe('without connecting', () => {
  const host = (env = {}) => ({ home: '/h', cwd: '/h', platform: 'linux', env });

  test('the flag wins over the variable, and that over the public registry', () => {
    const company = host({ MCP_REGISTRY_URL: 'https://mcp.acme.test/api/v0.1/' });
    expect(registryUrl(undefined, host())).toBe('https://registry.modelcontextprotocol.io');
    expect(registryUrl(undefined, company)).toBe('https://mcp.acme.test/api');
    expect(registryUrl('https://b.test/', company)).toBe('https://b.test');
    for (const bad of ['', 'acme.test', 'file:///etc', 'https://me:hush@a.test'])
      expect(() => registryUrl(bad, company)).toThrow(/^--registry (?!.*hush)/);
  });

  test('a redirect never leaves https', () => {
    const from = new URL('https://a.test/x');
    expect(redirected(from, '//b.test/y', 0).href).toBe('https://b.test/y');
    for (const to of ['http://a.test/x', 'file:///x'])
      expect(() => redirected(from, to, 0)).toThrow('not https');
  });

  test("a stranger's text becomes one short line without control characters", () => {
    const unit = fc.oneof(fc.string({ unit: 'binary-ascii' }), fc.constantFrom('\x9b', '\u202e'));
    fc.assert(
      fc.property(fc.array(unit, { size: 'large' }), (pieces) => {
        expect(plainText(pieces.join('')) ?? '').toMatch(/^[ -~…]{0,300}$/);
      }),
      { seed: 16 },
    );
  });
});
