import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { filesIn, LIVE, writeAll } from '../releases/support.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { packed } from './support/packed.ts';
import { condaTool, debianTool, npmTool } from './support/tools.ts';

const fixture = (name: string) => readFileSync(join(import.meta.dirname, 'fixtures', name), 'utf8');

async function register(sandbox: Sandbox, ...args: string[]) {
  const { stdout } = await sandbox.mcpInstall(['register', ...args, '-a', 'claude', '--json']);
  return JSON.parse(stdout);
}

/** The name of the one tool that a registered server lists, when started as an agent would. */
async function toolOf(
  sandbox: Sandbox,
  name: string,
  { file = '~/.claude.json', cwd = '~/', PATH = '' } = {},
) {
  const { command, args, env } = sandbox.readJson(file).mcpServers[name];
  const input = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n';
  const options = { input, cwd: sandbox.at(cwd), env: { PATH, ...env } };
  const { stdout, stderr } = await sandbox.run(command, args, options);
  return stdout ? JSON.parse(stdout).result.tools[0].name : stderr;
}

test.each(['npm', 'pnpm'])(
  'a Node project that uses %s runs without its source',
  async (manager) => {
    const path =
      manager === 'pnpm' ? [join(await npmTool(['pnpm@12.31.0']), 'node_modules/.bin')] : [];
    const sandbox = testSandbox(packed({ installs: true, path }));
    writeAll(sandbox, 'theirs', {
      'package.json': {
        name: 'theirs',
        bin: 'dist/main.js',
        scripts: { build: "node -r picocolors -e \"fs.cpSync('src', 'dist', {recursive: true})\"" },
        dependencies: { 'is-odd': '3.0.1' },
        devDependencies: { picocolors: '1.1.1' },
      },
      'src/main.js': `require('./serve.js')('odd_' + require('is-odd')(3))`,
      'src/serve.js': fixture('one-tool.cjs'),
      ...(manager === 'pnpm' && { 'pnpm-lock.yaml': "lockfileVersion: '9.0'\n" }),
    });
    expect(await register(sandbox, 'theirs')).toMatchObject({ ok: true });
    expect(sandbox.exists('theirs/node_modules/.pnpm')).toBe(manager === 'pnpm');
    rmSync(sandbox.at('theirs'), { recursive: true });
    expect(await toolOf(sandbox, 'theirs')).toBe('odd_true');
    expect(sandbox.exists(`${LIVE}/theirs/node_modules/picocolors`)).toBe(false);
  },
);

test('an unpacked release is installed and not built', async () => {
  const sandbox = testSandbox(packed({ installs: true }));
  const scripts = { build: 'exit 1', prepare: 'npm run build' };
  writeAll(sandbox, 'release', {
    'package.json': {
      name: 'release',
      bin: 'dist/main.js',
      scripts,
      dependencies: { 'is-odd': '3.0.1' },
    },
    'examples/setup.js': '',
    'dist/main.js': `require('./serve.js')('odd_' + require('is-odd')(2))`,
    'dist/serve.js': fixture('one-tool.cjs'),
  });
  expect(await register(sandbox, 'release')).toMatchObject({ ok: true });
  expect(await toolOf(sandbox, 'release')).toBe('odd_false');
});

async function pythonSandbox(tool: string) {
  await debianTool('python3-venv', '/usr/share/doc/python3-venv');
  return testSandbox(
    packed({ installs: true, path: tool === 'uv' ? [await condaTool('uv')] : [] }),
  );
}
const serve = (name: string) =>
  `import six\nfrom one_tool import serve\n\nserve("${name}_" + six.__version__[0])\n`;

describe('Python', () => {
  test.each(['pip', 'uv'])(
    'with %s, a script survives an upgrade, a failure and an undo',
    async (tool) => {
      const sandbox = await pythonSandbox(tool);
      const header = '# /// script\n# dependencies = ["six==1.17.0"]\n# ///\n';
      const attempt = (text: string) => {
        writeAll(sandbox, 'a folder', {
          'notes.py': header + text,
          'one_tool.py': fixture('one_tool.py'),
        });
        return register(sandbox, 'a folder/notes.py');
      };
      expect(await attempt(serve('first'))).toMatchObject({ ok: true });
      expect(await attempt(serve('second'))).toMatchObject({ ok: true });
      expect((await attempt('import undeclared')).error.hint).toContain('requirements.txt');
      rmSync(sandbox.at('a folder'), { recursive: true });
      expect(await toolOf(sandbox, 'notes')).toBe('second_1');
      await sandbox.mcpInstall(['undo', '--yes']);
      expect(await toolOf(sandbox, 'notes')).toBe('first_1');
      await sandbox.mcpInstall(['undo', '--yes']);
      expect(filesIn(sandbox, LIVE)).toEqual([]);
    },
  );

  test("a project works in a teammate's clone, and as a bundle", async () => {
    const sandbox = await pythonSandbox('uv');
    const files = {
      'pyproject.toml':
        '[project]\nname = "notes"\nversion = "1"\ndependencies = ["six==1.17.0"]\n',
      'server.py': serve('tool'),
      'one_tool.py': fixture('one_tool.py'),
    };
    writeAll(sandbox, 'notes', files);
    expect(await register(sandbox, 'notes', '-s', 'project')).toMatchObject({ ok: true });
    const teammate = { file: '.mcp.json', cwd: 'clone/sub', PATH: '/usr/bin' };
    sandbox.write('clone/sub/file', '');
    renameSync(sandbox.at('notes'), sandbox.at('clone/notes'));
    expect(await toolOf(sandbox, 'notes', teammate)).toBe('tool_1');
    rmSync(sandbox.at('clone/notes/.venv'), { recursive: true });
    expect(await toolOf(sandbox, 'notes', teammate)).toContain('build first');

    const args = ['run', '--directory', `\${__dirname}`, 'server.py'];
    const server = { type: 'uv', entry_point: 'server.py', mcp_config: { command: 'uv', args } };
    const all = Object.entries({
      ...files,
      'manifest.json': JSON.stringify({ name: 'packed', server }),
    });
    sandbox.write(
      'a.mcpb',
      zipSync(Object.fromEntries(all.map(([name, text]) => [name, strToU8(text)]))),
    );
    expect(await register(sandbox, 'a.mcpb')).toMatchObject({ ok: true });
    expect(await toolOf(sandbox, 'packed')).toBe('tool_1');
  });
});
