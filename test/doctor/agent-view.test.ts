import { rmSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { rulesOf } from '../probe/support/fixtures.ts';
import { home } from './support.ts';

test("a start is judged by each agent's own limit", async () => {
  const { servers, entry, codex, doctor, env } = home('setTimeout(serve, 400)');
  servers('~/.claude.json', { shop: entry() });
  codex('startup_timeout_sec = 0.2');
  const report = await doctor();
  expect(report.servers.map(({ status }) => status)).toEqual(['connected', 'failed']);
  expect(report.findings).toMatchObject([
    { rule: 'slow-start', hint: expect.stringContaining('startup_timeout_sec') },
  ]);
  env.MCP_TIMEOUT = '200';
  expect(rulesOf(await doctor({ agents: ['claude-code'] }))).toEqual(['error slow-start']);
});

describe('a server in the wrong file', () => {
  test.for([
    ['~/.claude/settings.json', '~/.claude.json'],
    ['~/.claude/mcp.json', '~/.claude.json'],
    ['.claude/.mcp.json', '.mcp.json'],
    ['.claude/settings.json', '.mcp.json'],
  ] as const)('moves from %s to %s, and back with undo', async ([from, to]) => {
    const { write, entry, doctor, read, readJson, mcpInstall, exists } = home();
    write(from, JSON.stringify({ theme: 'dark', mcpServers: { shop: entry() } }));
    const before = read(from);
    expect(rulesOf(await doctor({ name: 'shop' }))).toEqual(['warning wrong-file']);
    expect((await doctor({ fix: true, dryRun: true })).fixes!.changes).toHaveLength(2);

    expect(rulesOf(await doctor({ fix: true, trust: true }))).toEqual([]);
    expect(readJson(to).mcpServers).toEqual({ shop: entry() });
    expect(readJson(from)).toEqual({ theme: 'dark', mcpServers: {} });
    await mcpInstall(['undo']);
    expect([read(from), exists(to)]).toEqual([before, false]);
  });

  test('never replaces another of its name', async () => {
    const { servers, entry, doctor, readJson } = home();
    servers('~/.claude.json', { shop: entry() });
    servers('~/.claude/mcp.json', { shop: entry({ env: { A: 'b' } }) });
    const { findings } = await doctor({ fix: true });
    expect(findings).toMatchObject([{ rule: 'wrong-file', fixable: false }]);
    expect(readJson('~/.claude.json').mcpServers.shop).toEqual(entry());
  });

  test.for([
    ['.claude/settings.local.json', {}],
    ['.claude/.mcp.json', { env: { API_TOKEN: 'hunter2hunter2' } }],
  ] as const)('goes from %s to local scope, and only with --trust', async ([file, more]) => {
    const { servers, entry, doctor, exists, starts } = home();
    servers(file, { shop: entry(more) });
    await doctor({ fix: true, yes: true });
    expect([exists('~/.claude.json'), starts()]).toEqual([false, 0]);
    const report = await doctor({ fix: true, trust: true });
    expect(report.servers).toMatchObject([{ status: 'connected', places: [{ scope: 'local' }] }]);
    expect(exists('.mcp.json')).toBe(false);
  });
});

test("a project's servers wait for Gemini's trust, and the user's own only if it was refused", async () => {
  const { servers, entry, doctor, write, root, cwd } = home();
  servers('~/.gemini/settings.json', { mine: entry({ env: { A: 'b' } }) });
  servers('.gemini/settings.json', { shop: entry() });
  const statusesWith = async (rules: object) => {
    write('~/.gemini/trustedFolders.json', JSON.stringify(rules));
    return (await doctor({ trust: true })).servers.map(({ status }) => status);
  };
  expect(await statusesWith({})).toEqual(['folder-untrusted', 'connected']);
  expect(await statusesWith({ [root]: 'TRUST_FOLDER' })).toEqual(['connected', 'connected']);
  expect(await statusesWith({ [root]: 'TRUST_FOLDER', [cwd]: 'DO_NOT_TRUST' })).toEqual([
    'folder-untrusted',
    'folder-untrusted',
  ]);
});

test('a project file that Codex does not trust hides nothing', async () => {
  const { codex, doctor, write, read, cwd } = home();
  write('.codex/config.toml', read(codex()));
  const rules = async () => rulesOf(await doctor({ dryRun: true }));
  expect(await rules()).toEqual(['warning folder-untrusted']);
  codex(`[projects."${cwd}"]\ntrust_level = "trusted"`);
  expect(await rules()).toEqual(['warning shadowed']);
});

test('a desktop agent lacks a variable that no login file sets', async () => {
  const { servers, entry, doctor, env, write } = home();
  env.SHOP_KEY = 'made-up';
  servers('~/.claude.json', { shop: entry({ env: { A: '${SHOP_KEY}' } }) });
  servers('~/.cursor/mcp.json', {
    shop: entry({ timeout: undefined, env: { A: '${env:SHOP_KEY}', B: '${env:HOME}' } }),
  });
  write('~/.profile', '# export SHOP_KEY=made-up\n');
  expect((await doctor({ dryRun: true })).findings).toMatchObject([
    { rule: 'shell-only-variable', places: [{ agent: 'cursor' }] },
  ]);
  write('~/.profile', 'export SHOP_KEY=made-up\n');
  expect((await doctor({ dryRun: true })).findings).toEqual([]);
});

test.for([
  [`command = 'node'\nargs = ['--root=\${X}']`, true],
  [`command = 'node'\nargs = ['$HOME/notes']`, true],
  [`command = 'node'\nenv = { A = '$X' }`, true],
  [`url = 'http://127.0.0.1:9/\${X}'`, true],
  [`command = 'node'\nenv = { A = 'pa$SWORD', B = '$5', C = '$ref' }`, false],
  [`command = 'node'\nargs = ['-e', 'import(\`\${root}/a.js\`)']`, false],
  [`command = 'sh'\nargs = ['-c', 'exec server \${X}']`, false],
  [
    `command = 'npx'\nargs = ['mcp-remote@0.1.0', 'http://127.0.0.1:9', '--header', 'A:\${X}']`,
    false,
  ],
] as const)('a reference that Codex takes for text: %j', async ([body, isFound]) => {
  const { write, doctor } = home();
  write('~/.codex/config.toml', `[mcp_servers.shop]\n${body}`);
  expect(rulesOf(await doctor({ dryRun: true }))).toEqual(
    isFound ? ['warning reference-ignored'] : [],
  );
});

test.for([
  [{ command: '/no/such/program' }, ['error dead-path']],
  [{ command: 'no-such-program' }, ['error dead-path']],
  [{ args: ['/no/such/server.js'] }, ['error dead-path']],
  [{ args: ['-e', '', '/not/made/yet.db'] }, []],
] as const)('a dry run judges the paths of %j', async ([changes, rules]) => {
  const { servers, entry, doctor } = home();
  servers('~/.claude.json', { shop: entry(changes) });
  expect(rulesOf(await doctor({ fix: true, dryRun: true }))).toEqual(rules);
});

test("an entry's env file is loaded, for it alone, and stays out of the report", async () => {
  const { servers, entry, doctor, write } = home(`const { SHOP_KEY } = process.env;
    if (SHOP_KEY === 'right-made-up-1') serve(); else { console.error('no', SHOP_KEY); process.exit(1) }`);
  const using = (file: string) =>
    entry({ timeout: undefined, envFile: `\${workspaceFolder}/${file}` });
  write('good.env', 'SHOP_KEY=right-made-up-1');
  write('bad.env', 'SHOP_KEY=wrong-made-up-2');
  servers('.cursor/mcp.json', { a: using('good.env'), b: using('bad.env'), c: using('none.env') });
  const report = await doctor({ trust: true });
  expect(report.servers.map(({ status }) => status)).toEqual(['connected', 'failed', 'failed']);
  expect(report.findings).toContainEqual(
    expect.objectContaining({ server: 'c', rule: 'dead-path' }),
  );
  expect(JSON.stringify(report)).not.toContain('made-up');
});

test("an editor's own folder variables are no foreign references", async () => {
  const { servers, entry, doctor } = home();
  servers('.cursor/mcp.json', {
    shop: entry({ timeout: undefined, env: { A: '${workspaceFolder}' } }),
  });
  expect((await doctor({ dryRun: true })).findings).toEqual([]);
});

test('one name for two packages is a duplicate, and for two versions of one is not', async () => {
  const { servers, doctor } = home();
  const findingsWith = async (other: string) => {
    servers('~/.claude.json', {
      db: { command: 'npx', args: ['-y', 'one@1.0.0'], timeout: 60_000 },
    });
    servers('~/.cursor/mcp.json', { db: { command: 'npx', args: [other] } });
    return (await doctor({ dryRun: true })).findings;
  };
  expect(await findingsWith('one@2.0.0')).toEqual([]);
  expect(await findingsWith('two@1.0.0')).toMatchObject([
    { rule: 'duplicate', evidence: ['Claude Code: one', 'Cursor: two'] },
  ]);
});

test("a deleted project's entry and code go only if the user agrees", async () => {
  const { mcpInstall, doctor, write, at, script, read, readJson } = home();
  write('old/file', '');
  const register = ['register', script, '--name', 'shop', '-a', 'claude', '-s', 'local'];
  await mcpInstall(register, { cwd: at('old'), reject: true });
  const [deployed] = readJson('~/.claude.json').projects[at('old')].mcpServers.shop.args;
  rmSync(at('old'), { recursive: true });
  const before = read('~/.claude.json');

  expect(rulesOf(await doctor({ fix: true }))).toEqual(['warning dead-path']);
  const confirm = vi.fn().mockResolvedValue(true);
  expect(rulesOf(await doctor({ fix: true }, { confirm }))).toEqual([]);
  expect(confirm.mock.lastCall![0]).toContain(at('old'));
  expect(() => read(deployed)).toThrow('ENOENT');
  await mcpInstall(['undo'], { reject: true });
  expect([read('~/.claude.json'), read(deployed)]).toEqual([before, read(script)]);
});

test('a schema is held against the agents that it breaks', async () => {
  const { servers, entry, doctor } = home(`serve({ tools: [
    tool('a', { inputSchema: { type: 'object', properties: { 'ids[]': {} } } }),
    tool('b', { outputSchema: { type: 'object', $schema: 'http://json-schema.org/draft-07/schema#' } }),
  ] })`);
  const shop = entry({ timeout: undefined });
  servers('~/.claude.json', { shop: entry() });
  servers('~/.cursor/mcp.json', { shop });
  servers('~/.config/Claude/claude_desktop_config.json', { shop });
  expect((await doctor()).findings).toMatchObject([
    { tool: 'a', places: [{ agent: 'claude-code' }], hint: expect.stringContaining('Rename') },
    { evidence: ['"b"'], places: [{ agent: 'claude-desktop' }] },
  ]);
});

test('a server fails in OpenCode if an input has anyOf in place of a type', async () => {
  const { write, script, doctor } = home(
    `serve({ tools: [tool('a', { inputSchema: { anyOf: [{ type: 'object' }] } })] })`,
  );
  const shop = { type: 'local', command: [process.execPath, script], timeout: 60_000 };
  write('~/.config/opencode/opencode.json', JSON.stringify({ mcp: { shop } }));
  expect(await doctor()).toMatchObject({
    servers: [{ status: 'failed' }],
    findings: [{ rule: 'schema', message: expect.stringContaining('OpenCode') }],
  });
});
