import { describe, expect, test, vi } from 'vitest';
import { httpServer, mcpHandler, rulesOf } from '../probe/support/fixtures.ts';
import { home } from './support.ts';

const agentsOf = ({ places }: any) => places.map(({ agent }: any) => agent);

test('probes a server once, however many agents have it', async () => {
  const { servers, entry, codex, doctor, starts } = home();
  servers('~/.claude.json', { shop: entry(), alias: entry() });
  servers('~/.cursor/mcp.json', { shop: entry({ timeout: undefined }) });
  codex();
  const report = await doctor();
  expect(report.servers).toMatchObject([
    { name: 'shop', status: 'connected', tools: ['look_up'] },
    { name: 'alias', status: 'connected' },
  ]);
  expect(agentsOf(report.servers[0]).sort()).toEqual(['claude-code', 'codex', 'cursor']);
  expect([rulesOf(report), starts()]).toEqual([['warning duplicate'], 1]);
});

test("uses each agent's own environment", async () => {
  const { servers, entry, codex, doctor, env } = home(
    `if (process.env.SHOP_URL) serve(); else { console.error('SHOP_URL is not set'); process.exit(1) }`,
  );
  env.SHOP_URL = 'inherited';
  servers('~/.claude.json', { shop: entry() });
  codex();
  const report = await doctor();
  expect(report.servers.map((one) => [one.status, agentsOf(one)])).toEqual([
    ['connected', ['claude-code']],
    ['failed', ['codex']],
  ]);
  expect(report.findings).toMatchObject([
    { rule: 'start-failed', evidence: ['SHOP_URL is not set'] },
  ]);
});

test("uses each agent's own working folder", async () => {
  const { servers, entry, codex, doctor } = home(`fs.readFileSync('starts'); serve()`);
  servers('~/.claude.json', { shop: entry() });
  servers('~/.cursor/mcp.json', { shop: entry({ timeout: undefined }) });
  codex();
  expect((await doctor()).servers.map((one) => [one.status, agentsOf(one)])).toEqual([
    ['connected', ['claude-code', 'codex']],
    ['failed', ['cursor']],
  ]);
});

test('waiting servers overlap', async () => {
  const { servers, entry, script, doctor } = home(`const wait = setInterval(() => {
    if (fs.readFileSync('starts').length === 5) { clearInterval(wait); serve() } }, 20)`);
  const names = ['a', 'b', 'c', 'd', 'e'];
  const entries = names.map((name) => [name, entry({ args: [script, name] })]);
  servers('~/.claude.json', Object.fromEntries(entries));
  const onProgress = vi.fn();
  expect((await doctor({}, { onProgress })).findings).toEqual([]);
  expect(onProgress).toHaveBeenCalledWith(expect.stringMatching(/^4 of 5 probed/));
});

describe('finds', () => {
  test.for([
    [{ timeout: undefined }, ['warning timeout-missing']],
    [{ timeout: 90 }, ['warning timeout-ignored']],
    [{ disabled: true }, ['warning field-ignored']],
    [{ env: { A: '${NOT_SET}', B: '${NOT_SET_EITHER:-1}' } }, ['error unset-reference']],
    [{ args: ['/no/such/server.js'] }, ['error dead-path']],
    [{ env: { A: '${env:HOME}', B: 'costs ${env:HOME}' } }, ['warning reference-ignored']],
    [{ env: { A: 1 } }, ['error entry-rejected']],
  ] as const)('%j', async ([changes, rules]) => {
    const { servers, entry, doctor } = home();
    servers('~/.claude.json', { shop: entry(changes) });
    expect(rulesOf(await doctor())).toEqual(rules);
  });

  test.for([
    [{ args: ['~/server.mjs'] }, 'do not expand ~'],
    [{ command: 'node /srv/server.mjs', args: [] }, 'the program alone'],
  ] as const)('a path that only a shell would understand: %j', async ([changes, hint]) => {
    const { servers, entry, doctor } = home();
    servers('~/.claude.json', { shop: entry(changes) });
    expect((await doctor()).findings).toMatchObject([
      { rule: 'dead-path', hint: expect.stringContaining(hint) },
    ]);
  });

  test('a server that answers, with a tool list that agents drop', async () => {
    const { servers, entry, doctor } = home(`serve({ tools: [tool('a', { title: null })] })`);
    servers('~/.claude.json', { shop: entry() });
    expect(rulesOf(await doctor())).toEqual(['error schema']);
  });

  test("servers under another agent's key, beside the right one", async () => {
    const { write, entry, doctor } = home();
    const both = entry({ timeout: undefined });
    const file = { mcpServers: { both }, servers: { both, shop: entry() } };
    write('~/.cursor/mcp.json', JSON.stringify(file));
    expect((await doctor()).findings).toMatchObject([
      { rule: 'key-ignored', message: expect.stringMatching(/holds "shop"\.$/) },
    ]);
  });

  test("servers under another agent's key", async () => {
    const { servers, entry, doctor } = home();
    servers('.vscode/mcp.json', { shop: entry() });
    servers('~/.gemini/settings.json', {});
    expect((await doctor()).findings).toMatchObject([
      { rule: 'key-ignored', message: expect.stringMatching(/under "servers".*"shop"/) },
    ]);
  });

  test('a file that its agent rejects, without losing sight of the others', async () => {
    const { servers, entry, doctor, write, codex } = home();
    write('~/.claude.json', `// mine\n${JSON.stringify({ mcpServers: { old: entry() } })}`);
    write('~/.cursor/mcp.json', '{"mcpServers": {');
    servers('~/.gemini/settings.json', { off: entry() });
    codex('enabled = false');
    const report = await doctor();
    expect(rulesOf(report)).toEqual(['error file-rejected', 'error file-rejected']);
    expect(report.servers.map(({ status }) => status).sort()).toEqual([
      'connected',
      'disabled',
      'rejected',
    ]);
  });

  test('a shadowed entry and a credential in a project file', async () => {
    const { servers, entry, doctor } = home();
    servers('~/.claude.json', { shop: entry() });
    servers('.mcp.json', { shop: entry({ env: { API_TOKEN: 'hunter2hunter2' } }) });
    const report = await doctor({ agents: ['claude-code'] });
    expect(rulesOf(report)).toEqual([
      'error secret-in-project',
      'warning untrusted',
      'warning shadowed',
    ]);
    expect(JSON.stringify(report)).not.toContain('hunter2');
  });

  test('a deployed copy that is older than its source', async () => {
    const { mcpInstall, doctor, write, read } = home();
    await mcpInstall(['register', 'server.mjs', '--name', 'shop', '-a', 'claude-code']);
    expect(await doctor()).toMatchObject({ servers: [{ status: 'connected' }], findings: [] });
    write('server.mjs', `${read('server.mjs')}\n// changed`);
    expect(rulesOf(await doctor())).toEqual(['warning stale-deployment']);
  });
});

test('--fix works through the plan: a dry run starts and writes nothing, and undo reverts', async () => {
  const { servers, entry, codex, mcpInstall, read, readJson, starts } = home();
  const { url } = await httpServer(mcpHandler());
  servers('~/.claude.json', { a: entry({ timeout: 90, mine: 1 }), b: { url } });
  codex('timeout = 90000 # mine\n');
  const files = () => [read('~/.claude.json'), read('~/.codex/config.toml')];
  const before = files();

  const dry = await mcpInstall(['doctor', '--fix', '--dry-run']);
  expect(dry.stdout).toContain('Would fix 3 entries');
  expect([files(), starts()]).toEqual([before, 0]);

  const fixed = await mcpInstall(['doctor', '--fix', '--json']);
  expect(JSON.parse(fixed.stdout)).toMatchObject({ ok: true, findings: [] });
  expect(readJson('~/.claude.json').mcpServers).toEqual({
    a: entry({ timeout: 90_000, mine: 1 }),
    b: { type: 'http', url, timeout: 300_000 },
  });
  expect(files()[1]).toMatch(/^tool_timeout_sec = 90$/m);

  await mcpInstall(['undo']);
  expect(files()).toEqual(before);
});

test('--fix quotes values and reshapes a command, but never guesses', async () => {
  const { servers, entry, script, doctor, write, readJson } = home();
  const node = process.execPath;
  const guesses = { version: entry({ args: [script, 3.1] }), word: entry({ args: script }) };
  servers('~/.claude.json', {
    port: entry({ args: [script, 80], env: { ON: true } }),
    list: entry({ command: [node, script], args: undefined }),
    ...guesses,
  });
  const opencode = '~/.config/opencode/opencode.json';
  write(opencode, JSON.stringify({ mcp: { plain: { type: 'local', ...entry() } } }));
  const { findings } = await doctor({ fix: true });
  expect(findings.map(({ server }) => server)).toEqual(Object.keys(guesses));
  expect(readJson('~/.claude.json').mcpServers).toEqual({
    port: entry({ args: [script, '80'], env: { ON: 'true' } }),
    list: entry(),
    ...guesses,
  });
  expect(readJson(opencode).mcp.plain.command).toEqual([node, script]);
});

test('says once what several servers have in common', async () => {
  const { servers, entry, mcpInstall } = home();
  servers('~/.claude.json', { a: entry({ timeout: undefined }), b: entry({ timeout: undefined }) });
  const { stdout } = await mcpInstall(['doctor', '--dry-run']);
  expect(stdout.match(/timeout-missing.*/g)).toEqual(['timeout-missing  a, b in Claude Code']);
});

describe("a stranger's project entry", () => {
  test('is neither started nor contacted, even with --yes, until --trust', async () => {
    const { servers, entry, mcpInstall, starts } = home();
    const { url, seen } = await httpServer(mcpHandler());
    servers('.mcp.json', { shop: entry(), web: { type: 'http', url } });
    expect((await mcpInstall(['doctor', '--fix', '--yes'])).stdout).toContain('untrusted');
    for (const args of [
      ['check', 'shop', '--yes'],
      ['call', 'web', 'look_up'],
    ]) {
      const { stdout, exitCode } = await mcpInstall([...args, '--json']);
      expect([exitCode, JSON.parse(stdout).error.code]).toEqual([1, 'untrusted']);
    }
    expect([starts(), seen]).toEqual([0, []]);
    expect((await mcpInstall(['call', 'shop', 'look_up', '--trust'])).exitCode).toBe(0);
  });

  test('stays one when its file is named with --config-file', async () => {
    const { servers, entry, doctor, starts } = home();
    const configFile = servers('.mcp.json', {
      shop: entry({ env: { API_TOKEN: 'hunter2hunter2' } }),
    });
    const report = await doctor({ configFile });
    expect([rulesOf(report), starts()]).toEqual([
      ['error secret-in-project', 'warning untrusted'],
      0,
    ]);
  });

  test('is shown whole in the question, and trusted only until it changes', async () => {
    const { servers, entry, doctor, starts } = home();
    servers('.mcp.json', { shop: entry({ env: { MODE: 'one' } }) });
    const confirm = vi.fn().mockResolvedValueOnce(false).mockResolvedValueOnce(true);
    await doctor({}, { confirm });
    expect([confirm.mock.lastCall![0], starts()]).toEqual([expect.stringContaining('MODE=one'), 0]);
    await doctor({}, { confirm });
    expect((await doctor()).servers).toMatchObject([{ status: 'connected' }]);
    servers('.mcp.json', { shop: entry({ env: { MODE: 'two' } }) });
    expect((await doctor()).servers).toMatchObject([{ status: 'untrusted' }]);
  });

  test('needs no word once the user has registered it', async () => {
    const { mcpInstall, doctor } = home();
    await mcpInstall(['register', '-s', 'project', '-a', 'claude', '--', 'node', 'server.mjs']);
    expect(await doctor()).toMatchObject({ servers: [{ status: 'connected' }], findings: [] });
  });
});

test('a setting with an ordinary name is hidden in what the server prints', async () => {
  const { servers, entry, doctor } = home(
    "console.error('no', process.env.LOGIN); process.exit(1)",
  );
  servers('~/.claude.json', { shop: entry({ env: { LOGIN: 'hunter2hunter' } }) });
  const report = JSON.stringify(await doctor());
  expect(report).toContain('no ***');
  expect(report).not.toContain('hunter2');
});
