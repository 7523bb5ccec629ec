import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { builtProject } from '../../support/projects.ts';
import { openWindows, type Windows } from './wine.ts';

const SERVE = readFileSync(join(import.meta.dirname, '../fixtures/one-tool.cjs'), 'utf8');
const CLAUDE = '~/.claude.json';
const DESKTOP = '~/AppData/Roaming/Claude/claude_desktop_config.json';
const LIVE = '~/.claude/mcp-servers';

let windows: Windows;
beforeAll(async () => {
  windows = await openWindows();
});
afterAll(() => windows?.close());

/** Runs a command that must succeed, and returns its JSON. */
async function mcpInstall(command: string, ...args: string[]) {
  const { exitCode, stdout, stderr } = await windows.mcpInstall([command, '--json', ...args]);
  expect(exitCode, stdout + stderr).toBe(0);
  return JSON.parse(stdout);
}

const entryOf = (name: string, file = CLAUDE) => windows.readJson(file).mcpServers?.[name];

/** The name of the one tool that a registered server lists, when started as an agent would. */
async function toolOf(name: string, file = CLAUDE) {
  const { command, args } = entryOf(name, file);
  const input = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n';
  const { stdout, stderr } = await windows.run(command, args, { input, cwd: '~' });
  return stdout ? JSON.parse(stdout).result.tools[0].name : stderr;
}

test('the launcher starts a batch file late, and keeps its log', async () => {
  windows.write('late/main.cjs', `${SERVE}\nmodule.exports(process.argv[2]);`);
  windows.write('late/late.cmd', '@node "%~dp0main.cjs" %*\r\n');
  const command = [windows.windowsPath('late/late.cmd'), 'late_tool'];
  const options = ['--name', 'late', '-a', 'claude-code', '--lazy', '--log'];
  await mcpInstall('register', ...options, '--', ...command);
  const ask = async (...requests: object[]) => {
    const input = requests.map((it, id) => `${JSON.stringify({ jsonrpc: '2.0', id, ...it })}\n`);
    const { command, args } = entryOf('late');
    const { stdout } = await windows.run(command, args, { input: input.join('') });
    const { events } = await mcpInstall('logs', 'late');
    return [stdout.includes('late_tool'), events.some(({ event }: any) => event === 'start')];
  };
  const params = { protocolVersion: '2025-11-25', capabilities: {} };
  expect(await ask({ method: 'initialize', params }, { method: 'tools/list' })).toEqual([
    true,
    false,
  ]);
  expect(await ask({ method: 'tools/list' })).toEqual([true, true]);
  await mcpInstall('remove', 'late', '--yes');
});

test('a batch file is registered, checked, switched off, removed and brought back', async () => {
  windows.write('bin/main.cjs', `${SERVE}\nmodule.exports(process.argv[2]);`);
  windows.write('bin/notes.cmd', '@node "%~dp0main.cjs" %*\r\n');
  const before = '{\r\n  "theme": "dark"\r\n}\r\n';
  windows.write(DESKTOP, before);
  const agents = 'claude-code,claude-desktop,codex';
  const command = [windows.windowsPath('bin/notes.cmd'), 'notes_add'];

  await mcpInstall('register', '--name', 'notes', '-a', agents, '--', ...command);
  expect(await toolOf('notes', DESKTOP)).toBe('notes_add');
  expect(windows.read(DESKTOP)).not.toMatch(/[^\r]\n/);
  expect(JSON.stringify(await mcpInstall('list'))).toMatch(/claude-code.*codex.*claude-desktop/);
  expect(JSON.stringify(await mcpInstall('check', 'notes'))).toContain('notes_add');
  expect(await mcpInstall('doctor')).toMatchObject({ ok: true });

  await mcpInstall('disable', 'notes');
  expect(entryOf('notes', DESKTOP)).toBeUndefined();
  expect(windows.read('~/.codex/config.toml')).toContain('enabled = false');
  await mcpInstall('enable', 'notes');
  await mcpInstall('remove', 'notes', '--yes');
  expect(entryOf('notes')).toBeUndefined();
  await mcpInstall('undo', '--yes');
  expect(await toolOf('notes')).toBe('notes_add');
});

test("a project is built and deployed, and keeps a user's files through upgrade, undo and remove", async () => {
  const scripts = { build: 'node build.cjs' };
  windows.write(
    'shop/package.json',
    JSON.stringify({ name: 'shop', bin: 'dist/main.js', scripts }),
  );
  windows.write('shop/build.cjs', "require('fs').cpSync('src', 'dist', { recursive: true });");
  windows.write('shop/src/lib/serve.js', SERVE);
  windows.write('shop/config.json', '{}');
  const release = (tool: string) => {
    windows.write('shop/src/main.js', `require('./lib/serve.js')('${tool}');`);
    return mcpInstall('register', 'shop', '-a', 'claude-code');
  };
  await release('first');
  expect(await toolOf('shop')).toBe('first');

  const mine = { 'config.json': '{"mine":true}', '.env': 'A=1', 'data/orders.txt': 'one order' };
  for (const [file, text] of Object.entries(mine)) windows.write(`${LIVE}/shop/${file}`, text);
  const myFiles = () =>
    Object.keys(mine).map((file) => {
      const path = `${LIVE}/shop/${file}`;
      return [windows.read(path), statSync(windows.at(path)).ino];
    });
  const written = myFiles();

  await release('second');
  rmSync(windows.at('shop'), { recursive: true });
  expect(await toolOf('shop')).toBe('second');
  expect(myFiles()).toEqual(written);

  await mcpInstall('undo', '--yes');
  expect(await toolOf('shop')).toBe('first');
  await mcpInstall('remove', 'shop', '--yes');
  expect(windows.exists(`${LIVE}/shop/dist`)).toBe(false);
  expect(myFiles()).toEqual(written);
  await mcpInstall('undo', '--yes');
  expect(await toolOf('shop')).toBe('first');
});

test('an upgrade goes through while the old server runs and holds files open', async () => {
  const hold = `const fs = require('fs');
    const name = fs.readFileSync(fs.openSync(__dirname + '/name.txt'), 'utf8');
    fs.openSync(__dirname + '/held.db', 'a');`;
  windows.write('busy/package.json', JSON.stringify({ name: 'busy', bin: 'busy.cjs' }));
  // Read-only, as some version control systems leave every file.
  chmodSync(windows.write('busy/busy.cjs', `${SERVE}\n${hold}\nmodule.exports(name);`), 0o444);
  const release = (tool: string) => {
    windows.write('busy/name.txt', tool);
    return mcpInstall('register', 'busy', '-a', 'claude-code');
  };
  await release('first');
  const { command, args } = entryOf('busy');
  const stop = windows.windowsPath('stop');
  const untilStopped = `require(process.argv[1]); setInterval(() => fs.existsSync(process.argv[2]) && process.exit(), 100);`;
  const running = windows.run(command, ['-e', untilStopped, args[0], stop], {
    cwd: `${LIVE}/busy`,
  });
  await expect.poll(() => windows.exists(`${LIVE}/busy/held.db`), { timeout: 60_000 }).toBe(true);

  await release('second');
  expect(await toolOf('busy')).toBe('second');
  await mcpInstall('undo', '--yes');
  expect(await toolOf('busy')).toBe('first');
  windows.write(stop, '');
  expect(await running).toMatchObject({ exitCode: 0 });
});

test('commands that start together lose nothing, and a dead holder of the lock stops none', async () => {
  const lock = '~/AppData/Local/mcp-install/lock';
  const { stdout } = await windows.run('node', ['-p', 'os.hostname()']);
  const dead = { pid: 999_996, machine: stdout.trim(), command: 'register' };
  windows.write(`${lock}/${dead.pid}-x`, JSON.stringify(dead));
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];

  const results = await Promise.all(
    names.map((name) =>
      windows.mcpInstall(['register', '--no-verify', '-a', 'cursor', '--name', name, '--', 'node']),
    ),
  );

  for (const { exitCode, stderr } of results) {
    expect(exitCode, stderr).toBe(0);
    expect(stderr).not.toContain(`process ${dead.pid}`);
  }
  expect(Object.keys(windows.readJson('~/.cursor/mcp.json').mcpServers).sort()).toEqual(names);
  expect(windows.exists(`${lock}/${dead.pid}-x`)).toBe(false);
});

test('a project is generated as on Linux, packed and deployed', async () => {
  const generate = ['calc', '--yes', '--no-install', '--no-git'];
  expect(await windows.createMcpServer(generate)).toMatchObject({ exitCode: 0 });
  const onLinux = await builtProject(windows.linux, { directory: 'calc' });
  const generated = readdirSync(windows.at('calc'), { recursive: true, encoding: 'utf8' });
  for (const file of generated.filter((file) => statSync(onLinux.at(file)).isFile())) {
    expect(windows.read(`calc/${file}`), file).toBe(onLinux.read(file));
  }

  // The bundler crashes under wine, so the build comes from Linux.
  cpSync(onLinux.at('dist'), windows.at('calc/dist'), { recursive: true });
  const { dependencies, devDependencies, ...manifest } = windows.readJson('calc/package.json');
  windows.write('calc/package.json', JSON.stringify({ ...manifest, scripts: { build: 'exit 0' } }));
  windows.write('calc/node_modules/.keep', '');
  const { exitCode, stderr } = await windows.createMcpServer(
    ['pack', 'mcpb', '--out', '..\\calc.mcpb'],
    { cwd: 'calc' },
  );
  expect(exitCode, stderr).toBe(0);
  const packed = Object.keys(unzipSync(readFileSync(windows.at('calc.mcpb'))));
  expect(packed).toEqual(expect.arrayContaining(['manifest.json', 'dist/index.js']));

  for (const [source, name] of Object.entries({ calc: 'folder', 'calc.mcpb': 'bundle' })) {
    await mcpInstall('register', source, '--name', name, '-a', 'claude-code');
    const product = ['operation=multiply', 'operand1=7', 'operand2=8'];
    expect(JSON.stringify(await mcpInstall('call', name, 'calculator', ...product))).toContain(
      '56',
    );
  }
});
