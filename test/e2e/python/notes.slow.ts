import { readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { exampleFiles } from '../../contract/fixtures.ts';
import { call, modern, withHeaders } from '../../support/http-server.ts';
import { projectAt, type TestProject } from '../../support/projects.ts';
import { createSandbox, ROOT, type Sandbox } from '../../support/sandbox.ts';
import { packed } from '../support/packed.ts';
import { pypiTool } from '../support/tools.ts';
import { startPython } from './support.ts';

const { 'telemetry.py': TELEMETRY, ...EXAMPLES } = exampleFiles('python');
const MANUAL = readFileSync(join(ROOT, 'docs/python.md'), 'utf8');
const TRACE = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01';
const KEY = 'k'.repeat(32);
const WHOLE_LIFE = ['pool started', 'cache started', 'cache stopped', 'pool stopped'];

let sandbox: Sandbox;
let project: TestProject;
const uv = (...args: string[]) => sandbox.run('uv', args, { cwd: project.root, reject: true });
const start = (env = {}, args: string[] = []) => startPython(sandbox, project, env, args);
const fixture = (name: string) => readFileSync(join(import.meta.dirname, name));
const edit = (file: string, change: (text: string) => string) =>
  project.write(file, change(project.read(file)));

/** Changes a file for the length of one test. */
function swap(file: string, content: string | Uint8Array) {
  const before = project.exists(file) ? project.read(file) : undefined;
  project.write(file, content);
  onTestFinished(() => void (before ? project.write(file, before) : rmSync(project.at(file))));
}

beforeAll(async () => {
  sandbox = createSandbox(packed({ installs: true, path: [await pypiTool('uv==0.14.0')] }));
  await sandbox.createMcpServer(['shop', '-t', 'python'], { reject: true });
  project = projectAt(sandbox, 'shop');
  for (const [file, code] of Object.entries(EXAMPLES)) project.write(file, code);
  project.write('src/shop_mcp/tools/stock_count.py', /```python\n(.*?)```/s.exec(MANUAL)![1]!);
  project.write('migrations/001.sql', 'CREATE TABLE notes (text TEXT)');
  edit('src/shop_mcp/errors.py', (text) => text.replace('Literal["', 'Literal["FORBIDDEN", "'));
  const variables = { GREETING: { default: 'hello' }, RETRIES: { default: 3 } };
  edit('mcp-server.json', (text) =>
    JSON.stringify({ ...JSON.parse(text), assets: ['migrations'], variables }),
  );
});
afterAll(() => sandbox.remove());

test("the manual's server passes its checks, with the tests' own data and the .env", async () => {
  swap('.env', 'FROM_FILE=yes\n');
  swap(
    'tests/test_notes.py',
    `import os

from mcp import Client


async def test_starts_empty(client: Client) -> None:
    result = await client.call_tool("notes_add", {"text": "a"})
    assert (result.structured_content, os.environ["FROM_FILE"]) == ({"count": 1}, "yes")
`,
  );
  await uv('run', 'ruff', 'check');
  await uv('run', 'mypy');
  await uv('run', 'pytest', 'tests/test_notes.py');
  expect(sandbox.exists('~/.local/share/mcp-servers/shop')).toBe(false);
  for (const count of [1, 2]) {
    expect(await start().tool('notes_add', { text: 'a' })).toEqual({ count });
  }
  expect(sandbox.exists('~/.local/share/mcp-servers/shop/notes.db')).toBe(true);
});

test('deployed, it migrates on first use, and keeps its rows through an update', async () => {
  const register = () =>
    sandbox.mcpInstall(['register', './shop', '-a', 'cursor', '--yes'], { reject: true });
  const add = async () =>
    (await sandbox.mcpInstall(['call', 'shop', 'notes_add', 'text=a'], { cwd: sandbox.home }))
      .stdout;
  const database = '~/.claude/mcp-servers/shop/data/notes.db';
  await register();
  expect([sandbox.exists(database), await add()]).toEqual([false, '{"count":1}']);
  swap('src/shop_mcp/tools/second_version.py', '');
  await register();
  renameSync(project.root, sandbox.at('away'));
  const answer = await add().finally(() => renameSync(sandbox.at('away'), project.root));
  expect([sandbox.exists(database), answer]).toEqual([true, '{"count":2}']);
});

test('its assets are at their project paths in a deployment and a bundle', async () => {
  const live = '~/.claude/mcp-servers';
  expect(readdirSync(sandbox.at(`${live}/shop/migrations`))).toEqual(['001.sql']);
  await sandbox.createMcpServer(['pack', 'mcpb', '--out', '../shop.mcpb'], {
    cwd: project.root,
    reject: true,
  });
  await sandbox.mcpInstall(['register', 'shop.mcpb', '--name', 'bundled', '-a', 'cursor'], {
    reject: true,
  });
  expect(readdirSync(sandbox.at(`${live}/bundled/migrations`))).toEqual(['001.sql']);
  expect((await sandbox.mcpInstall(['call', 'bundled', 'notes_add', 'text=a'])).stdout).toBe(
    '{"count":1}',
  );
});

describe('with probes', () => {
  // Two folders down, with no __init__.py, beside a helper and a folder that is skipped.
  beforeAll(() => {
    project.write('src/shop_mcp/tools/deep/er/probes.py', fixture('probes.py'));
    project.write('src/shop_mcp/tools/deep/helper.py', 'VALUE = 1\n');
    project.write('src/shop_mcp/tools/_drafts/broken.py', 'raise RuntimeError\n');
  });

  test('lists without starting a service, shares one start, and stops at end of input', async () => {
    const server = start();
    const { tools } = (await server.send('tools/list')).result;
    expect(tools.find(({ name }: any) => name === 'probe_call')).toMatchObject({
      _meta: { 'example/flag': 1 },
      icons: [{ src: 'https://example.com/icon.png' }],
    });
    const ref = { type: 'ref/prompt', name: 'probe_call' };
    const completed = await server.send('completion/complete', {
      ref,
      argument: { name: 'a', value: '' },
    });
    expect(completed.result.completion.values).toEqual(['completed']);
    expect(server.events()).toEqual([]);
    const answers = await Promise.all([1, 2, 3].map(() => server.tool('probe_cache')));
    expect(answers).toEqual(Array(3).fill({ result: 'cache on pool' }));
    expect([await server.end(), server.events()]).toEqual([0, WHOLE_LIFE]);
  });

  test.each(['SIGTERM', 'SIGINT', 'SIGHUP'] as const)('stops services on %s', async (signal) => {
    const server = start();
    await server.tool('probe_cache');
    server.child.kill(signal);
    expect([await server.exited, server.events()]).toEqual([0, WHOLE_LIFE]);
    expect(server.log()).not.toContain('Traceback');
  });

  test('stops services when the client goes away during a call', async () => {
    const server = start();
    server.tool('probe_wait').catch(() => {});
    await server.logged('waiting');
    server.child.stdout.destroy();
    await server.end();
    expect(server.events().slice(-2)).toEqual(WHOLE_LIFE.slice(-2));
    expect(server.log()).not.toContain('Traceback');
  });

  test('gives up on a service that does not stop, and on a blocked event loop', async () => {
    const [slow, blocked] = [start({ PROBE_STOP_SECONDS: '3600' }), start()];
    blocked.tool('probe_wait', { block: true }).catch(() => {});
    await Promise.all([slow.tool('probe_cache'), blocked.logged('blocking')]);
    blocked.child.kill('SIGTERM');
    expect(await Promise.all([slow.end(), blocked.exited])).toEqual([1, 1]);
    expect(slow.log()).toMatch(/pool stopped.*These services did not stop: cache\./s);
  });

  test('a failed start is a clear error everywhere, and is tried again', async () => {
    const down = sandbox.write('down', '');
    const server = start({ PROBE_DOWN: down });
    const failure = {
      code: 'UNAVAILABLE',
      retryable: true,
      message: "The service pool could not start. The server's log has the cause.",
    };
    expect(await server.tool('probe_cache')).toEqual({ error: failure });
    const read = await server.send('resources/read', { uri: 'probe://cache' });
    const got = await server.send('prompts/get', { name: 'probe_cache' });
    expect([read.error.data, got.error.data]).toEqual([failure, failure]);
    await server.logged('ConnectionError');
    rmSync(down);
    expect(await server.tool('probe_cache')).toEqual({ result: 'cache on pool' });
  });

  test('over HTTP, is healthy only once its services run, and stops them', async () => {
    const down = sandbox.write('down', '');
    const server = start({ PROBE_DOWN: down, MCP_API_KEY: KEY }, ['--http']);
    const { send } = await server.client(KEY);
    const health = async () => (await send({ method: 'GET', path: '/health' })).status;
    await server.logged('could not start');
    expect(await health()).toBe(503);
    rmSync(down);
    await expect.poll(health, { timeout: 60_000 }).toBe(200);
    server.child.kill('SIGTERM');
    await server.exited;
    expect(server.events()).toEqual(WHOLE_LIFE);
  });

  test('middleware changes a call, sees the trace, and fails as a tool does', async () => {
    const server = start({ MCP_CALL_TIMEOUT_MS: '1000' });
    const counted = await server.tool('stock_count', { sku: 'a-1' }, { traceparent: TRACE });
    expect(counted).toEqual({ units: 12 });
    await server.logged(`trace '${TRACE}'`);
    const codes = ['crash', 'forget', 'hang'].map(async (how) => {
      const { error } = await server.tool('stock_count', {}, { 'example/middleware': how });
      expect(error.message).not.toContain('hunter2');
      return error.code;
    });
    expect(await Promise.all(codes)).toEqual(['INTERNAL_ERROR', 'INTERNAL_ERROR', 'TIMEOUT']);
    expect((await server.send('tools/call', { name: 'nothing' })).error.code).toBe(-32602);
  });

  test("the manual's OpenTelemetry set-up exports a span under the caller's trace", async () => {
    await uv('add', 'opentelemetry-sdk==1.46.2');
    const file = 'src/shop_mcp/server.py';
    swap(file, project.read(file) + TELEMETRY);
    const server = start();
    await server.tool('stock_count', { sku: 'A-1' }, { traceparent: TRACE });
    await server.end();
    expect(server.log()).toMatch(/"tools\/call stock_count".*0x0af7651916cd43dd8448eb211c80319c/s);
  });

  test('a variable comes from the environment, else .env, else its default', async () => {
    expect(await start({ GREETING: '' }).tool('probe_place')).toMatchObject({
      GREETING: 'hello',
      RETRIES: '3',
      MCP_API_KEY: null,
    });
    swap('.env', '\ufeffGREETING="from file"\r\nRETRIES=4\r\n');
    expect(await start({ RETRIES: '5', MCP_DATA_DIR: 'var' }).tool('probe_place')).toMatchObject({
      GREETING: 'from file',
      RETRIES: '5',
      data: project.at('var'),
    });
  });

  test.each([
    ['.env', Buffer.from('\ufeffA=b', 'utf16le'), /^Cannot read .*\.env as UTF-8 text/],
    ['mcp-server.json', '{"assets": "migrations"}', /^Cannot use .*json: assets: /],
    ['src/shop_mcp/tools/deep.py', '', /^Python cannot import both .*deep and deep\.py/],
  ])('a wrong %s stops it with one line', async (file, content, message) => {
    swap(file, content);
    const server = start();
    expect([await server.exited, server.log()]).toEqual([1, expect.stringMatching(message)]);
  });

  test('names a path that is no asset, or that leaves the data folder', async () => {
    const server = start();
    await server.tool('probe_place', { data: '../other' });
    await server.logged('../other leads out of the data folder');
    for (const asset of ['README.md', 'migrations/../.env']) {
      expect((await server.tool('probe_place', { asset })).error.code).toBe('INTERNAL_ERROR');
      await server.logged(`${asset} is no asset`);
    }
  });

  test('the wheel, built from the sdist, has the assets and defaults but no keys', async () => {
    swap('migrations/.env', 'PASSWORD=x');
    swap('migrations/notes.txt', '-----BEGIN PRIVATE KEY-----');
    await uv('build');
    const wheel = readdirSync(project.at('dist')).find((name) => name.endsWith('.whl'));
    const install = (to: string) =>
      uv('pip', 'install', '--no-deps', '--target', to, `dist/${wheel}`);
    await install(sandbox.at('site'));
    const assets = sandbox.at('site/shop_mcp/_project/migrations');
    expect(readdirSync(assets)).toEqual(['001.sql']);
    expect(await start({ PYTHONPATH: sandbox.at('site') }).tool('probe_place')).toMatchObject({
      asset: join(assets, '001.sql'),
      data: sandbox.at('~/.local/share/mcp-servers/shop'),
      GREETING: 'hello',
    });

    await install(sandbox.at('deployed/lib'));
    sandbox.write('deployed/.deployment.json', '{}');
    for (const file of ['mcp-server.json', 'migrations/001.sql']) {
      sandbox.write(`deployed/${file}`, project.read(file));
    }
    const deployed = start({ PYTHONPATH: sandbox.at('deployed/lib') });
    expect(await deployed.tool('probe_place')).toMatchObject({
      asset: sandbox.at('deployed/migrations/001.sql'),
      data: sandbox.at('deployed/data'),
    });

    swap('.env', `SHOP_TOKEN=${KEY}\n`);
    swap('migrations/002.sql', KEY);
    await expect(uv('build')).rejects.toThrow('002.sql holds the value of SHOP_TOKEN');
    swap('mcp-server.json', '{"assets": ["seeds"]}');
    await expect(uv('build')).rejects.toThrow('seeds is missing');
  });

  describe("and the SDK's options", () => {
    beforeAll(
      () => void project.write('src/shop_mcp/server.py', fixture('server_with_options.py')),
    );

    test('its lifespan runs to the end on a signal, before the services stop', async () => {
      const server = start();
      expect(await server.tool('probe_wait')).toEqual({ schema: 1 });
      server.child.kill('SIGTERM');
      expect(await server.exited).toBe(0);
      expect(server.events().slice(-3)).toEqual(['lifespan stopped', ...WHOLE_LIFE.slice(-2)]);
    });

    test('an open subscription does not hold up the end of input', async () => {
      const server = start();
      const notifications = { toolsListChanged: true };
      server.send('subscriptions/listen', { notifications }).catch(() => {});
      const { capabilities } = (await server.send('server/discover')).result;
      expect(capabilities.extensions).toHaveProperty(['com.example/audit']);
      expect(await server.end()).toBe(0);
    });

    test('verification starts no service or lifespan, and sees no live data', async () => {
      const env = { MCP_VERIFY: '1', MCP_DATA_DIR: sandbox.at('live') };
      const [stdio, http] = [start(env), start(env, ['--http'])];
      expect((await stdio.tool('probe_cache')).error.message).toContain('MCP_VERIFY');
      expect((await stdio.tool('probe_place')).data).not.toBe(env.MCP_DATA_DIR);
      const { send } = await http.client('owner');
      expect((await send({ method: 'GET', path: '/health' })).status).toBe(200);
      expect((await send(modern('tools/list'))).status).toBe(200);
      expect([stdio.events(), http.events(), sandbox.exists('live')]).toEqual([[], [], false]);
    });

    test('over HTTP, all three kinds get the caller, _meta and headers, in both eras', async () => {
      const { send } = await start({}, ['--http']).client('guest');
      for (const [kind, method, params] of [
        ['tool', 'tools/call', { name: 'probe_call' }],
        ['resource', 'resources/read', { uri: 'probe://call' }],
        ['prompt', 'prompts/get', { name: 'probe_call' }],
      ] as const) {
        const traced = { ...params, _meta: { traceparent: TRACE } };
        const name = { 'mcp-name': Object.values(params)[0] };
        const legacy = { body: { jsonrpc: '2.0', id: 1, method, params: traced } };
        for (const sent of [withHeaders(modern(method, traced), name), legacy]) {
          const { text } = await send(withHeaders(sent, { 'X-Trace': 'abc' }));
          expect(text).toContain(`${kind} guest ${TRACE} abc None`);
        }
      }
      const add = (token: string) =>
        send(withHeaders(call('notes_add', { text: 'a' }), { authorization: `Bearer ${token}` }));
      expect((await add('guest')).json.result.structuredContent.error.code).toBe('FORBIDDEN');
      expect((await add('owner')).json.result.structuredContent).toHaveProperty('count');
      expect((await add(KEY)).status).toBe(401);
    });
  });
});
