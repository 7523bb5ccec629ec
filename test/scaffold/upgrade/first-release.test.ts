import { parse } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { releasedDist } from '../../support/released.ts';
import { testSandbox } from '../../support/test-sandbox.ts';
import { LIBRARY } from '../openapi/support.ts';
import { treeOf } from '../support.ts';
import { edit, editJson, releasedProject, upgrade } from './support.ts';

const dist = await releasedDist();
const ADDONS = ['--with', 'cli,fetch,openapi', '--openapi', LIBRARY];
/** What a project starts with and then owns, or an add-on computes. */
const THEIRS =
  /^(\.env|skill\/.*|src\/(error-codes|commands\/defaults)\.ts|(src|test)\/apis\/.*|tests?\/contracts?\/.*|.*\/(tools|prompts|resources)\/(?!run_command|list_available|fetch_url).*|tests\/test_orders.*)$/;

/** Settings as data, where the order of keys and items does not count. */
function comparable(tree: Record<string, string>) {
  const sorted = (data: unknown) =>
    JSON.parse(JSON.stringify(data, (_, it) => (Array.isArray(it) ? it.toSorted() : it)));
  const ours = Object.entries(tree).filter(([path]) => !THEIRS.test(path));
  return Object.fromEntries(
    ours.map(([path, saved]) => {
      const text = saved.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
      const read = path.endsWith('.json') ? JSON.parse : path.endsWith('.toml') && parse;
      return [path, read ? sorted(read(text)) : text];
    }),
  );
}

describe.skipIf(!dist)('a project from 0.1.0 (needs git history)', () => {
  const old = (sandbox: ReturnType<typeof testSandbox>, ...flags: string[]) =>
    releasedProject(sandbox, dist!, ['--no-install', ...flags]);

  test.each([
    ['sdk', 'npm', 'github', []],
    ['raw', 'yarn', 'gitlab', ADDONS],
    ['http', 'pnpm', 'github', [...ADDONS, '--with', 'oauth']],
    ['raw-http', 'bun', 'none', ['--with', 'oauth']],
    ['python', 'uv', 'github', []],
    ['python', 'pip', 'gitlab', []],
  ])(
    '%s with %s and %s, saved by Windows, becomes a fresh one',
    async (template, pm, ci, addons) => {
      const [sandbox, other] = [testSandbox(), testSandbox()];
      const flags = ['-t', template, '--package-manager', pm, '--ci', ci, ...addons];
      const { root, write } = await old(sandbox, ...flags);
      for (const [path, text] of Object.entries(treeOf(root))) {
        write(path, `${path.endsWith('.ts') ? '\ufeff' : ''}${text.replaceAll('\n', '\r\n')}`);
      }
      const theirs = () => Object.entries(treeOf(root)).filter(([path]) => THEIRS.test(path));
      const before = theirs();

      expect(await upgrade(sandbox, '--check')).toMatchObject({ exitCode: 1, edited: [] });
      expect(await upgrade(sandbox, '--no-install')).toMatchObject({ exitCode: 0, notes: [] });
      expect(await upgrade(sandbox, '--check')).toMatchObject({ exitCode: 0 });
      expect(theirs()).toEqual(before);
      await other.createMcpServer(['shop', '--no-install', '--no-git', ...flags], { reject: true });
      expect(comparable(treeOf(root))).toEqual(comparable(treeOf(other.at('shop'))));
    },
  );

  test('an edit is shown alone, even in a file that has moved', async () => {
    const sandbox = testSandbox();
    await old(sandbox);
    edit(sandbox, 'scripts/build.ts', (text) => `${text}// mine\n`);
    sandbox.write('shop/src/mcp/paths.ts', '// in the way\n');
    const { exitCode, edited } = await upgrade(sandbox);
    expect([exitCode, edited.map(({ path }: any) => path)]).toEqual([
      1,
      ['scripts/build.ts', 'src/mcp/paths.ts'],
    ]);
    expect(edited[0].diff.match(/^[-+](?![-+]).*/gm)).toEqual(['+// mine']);
  });

  test("the owner's packages stay bundled, other than native ones and tools", async () => {
    const sandbox = testSandbox();
    const project = await old(sandbox);
    editJson(sandbox, 'package.json', (data) => {
      data.dependencies = { ...data.dependencies, pg: '8.0.0', native: '1.0.0' };
      Object.assign(data.devDependencies, { '@a/used': '1.0.0', prettier: '3.0.0' });
    });
    project.write('node_modules/native/package.json', '{}');
    project.write('node_modules/native/binding.gyp', '{}');
    project.write('src/tools/_helper.ts', "import '@a/used/sub';\n");
    await upgrade(sandbox, '--no-install');
    expect(sandbox.readJson('shop/mcp-server.json').bundle).toEqual(['@a/used', 'pg']);
  });

  test('tells a Python project of the rate limit, and gives it a Dockerfile', async () => {
    const sandbox = testSandbox();
    const project = await old(sandbox, '-t', 'python');
    expect((await upgrade(sandbox, '--no-install')).changes.join()).toContain('MCP_RATE_LIMIT');
    expect(project.read('Dockerfile')).toContain('"shop_mcp", "--http"');
    expect(project.exists('src/shop_mcp/mcp_support/http.py')).toBe(false);
  });

  test("gives the steps for the key's scopes and the rate limit", async () => {
    const sandbox = testSandbox();
    const project = await old(sandbox, '-t', 'raw-http');
    const changes = async () => (await upgrade(sandbox, '--dry-run')).changes.join('\n');
    expect(await changes()).toContain('MCP_RATE_LIMIT');
    expect(await changes()).not.toContain('MCP_API_KEY_SCOPES');
    const tool = project.read('src/tools/calculator.ts');
    project.write('src/tools/pay.ts', tool.replace('  title:', "  scopes: ['pay'],\n  title:"));
    expect(await changes()).toMatch(/MCP_API_KEY_SCOPES.*: src\/tools\/pay\.ts\.$/m);
  });

  test('says what will behave differently, and only where it applies', async () => {
    const sandbox = testSandbox();
    const project = await old(sandbox);
    expect((await upgrade(sandbox, '--dry-run')).changes.join()).not.toMatch(/subfolder|\.env/);
    const tool = project.read('src/tools/calculator.ts');
    for (const path of ['orders/list', '_drafts/list', 'orders/_base'])
      project.write(`src/tools/${path}.ts`, tool);
    project.write('src/tools/orders/format.ts', 'export const format = String;\n');
    project.write('src/middleware.ts', 'export default 1;\n');
    project.write('.env', 'A=b\n');
    editJson(sandbox, 'mcp-server.json', (it) =>
      Object.assign(it.variables, { REGION: { default: 'eu' } }),
    );
    expect((await upgrade(sandbox, '--dry-run')).changes).toEqual(
      expect.arrayContaining(
        [
          /served.*: src\/tools\/orders\/list\.ts\.$/,
          /: src\/middleware\.ts\.$/,
          /\.env is now read/,
          /: REGION\.$/,
        ].map((it) => expect.stringMatching(it)),
      ),
    );
  });

  test('in Python, names the modules that are now imported, and a conftest that is kept', async () => {
    const sandbox = testSandbox();
    const project = await old(sandbox, '-t', 'python');
    expect((await upgrade(sandbox, '--dry-run')).changes.join()).not.toMatch(/subfolder|conftest/);
    for (const name of ['list', '_base', '__init__'])
      project.write(`src/shop_mcp/tools/orders/${name}.py`, '');
    edit(sandbox, 'tests/conftest.py', (text) => `${text}# Mine.\n`);
    const { changes } = await upgrade(sandbox, '--dry-run');
    expect(changes.join('\n')).toMatch(/: src\/shop_mcp\/tools\/orders\/list\.py\.\n.*conftest/s);
  });

  test('add tool still works in it, and an add-on waits for the upgrade', async () => {
    const sandbox = testSandbox();
    const { root } = await old(sandbox);
    const add = async (...words: string[]) =>
      (await sandbox.createMcpServer(['add', ...words], { cwd: root })).exitCode;
    expect([await add('tool', 'ping'), await add('fetch')]).toEqual([0, 1]);
    await upgrade(sandbox, '--no-install');
    expect([await add('fetch'), await add('http')]).toEqual([0, 0]);
    expect(await upgrade(sandbox, '--check')).toMatchObject({ exitCode: 0, edited: [] });
  });
});
