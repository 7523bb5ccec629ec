import { expect, test } from 'vitest';
import { home } from './support.ts';

const GEMINI = '~/.gemini/settings.json';
const QWEN = '~/.qwen/settings.json';
const REFUSED = { disabledMcpjsonServers: ['Shop', 'other'] };

test.for([
  ['gemini', GEMINI, GEMINI, { mcp: { excluded: ['Shop'] } }],
  ['gemini', GEMINI, GEMINI, { mcp: { allowed: ['other'] } }],
  ['gemini', GEMINI, '.gemini/settings.json', { mcp: { excluded: ['Shop'], allowed: ['other'] } }],
  ['gemini', GEMINI, '~/.gemini/mcp-server-enablement.json', { shop: { enabled: false } }],
  ['qwen', QWEN, QWEN, { mcp: { excluded: ['Shop'] } }],
  ['claude-code', '.mcp.json', '.claude/settings.local.json', REFUSED],
  ['claude-code', '.mcp.json', '.claude/settings.json', REFUSED],
] as const)('%s: %s is off by %s holding %j', async ([agent, file, switchFile, setting]) => {
  const { servers, entry, write, read, doctor, mcpInstall, exists, starts } = home();
  const mcpServers = { Shop: entry() };
  servers(file, mcpServers);
  write(switchFile, JSON.stringify({ ...(file === switchFile && { mcpServers }), ...setting }));
  const before = read(switchFile);
  const isEnabled = async () =>
    JSON.parse((await mcpInstall(['list', '--json'])).stdout).servers[0].enabled;

  expect(await isEnabled()).toBe(false);
  expect([(await doctor({ trust: true })).servers[0]!.status, starts()]).toEqual(['disabled', 0]);
  const scope = file === '.mcp.json' ? 'project' : 'user';
  const synced = await mcpInstall(['sync', '--from', agent, '-a', 'cursor', '-s', scope]);
  expect(synced.stdout).toContain('not copied: Shop');
  expect(['~/.cursor/mcp.json', '.cursor/mcp.json'].filter(exists)).toEqual([]);

  await mcpInstall(['enable', 'Shop'], { reject: true });
  expect(await isEnabled()).toBe(true);
  expect(read(switchFile).includes('other')).toBe(before.includes('other'));
  await mcpInstall(['undo'], { reject: true });
  expect(read(switchFile)).toBe(before);
});

test("Claude Code's refusal of a project server leaves the user's own of that name on", async () => {
  const { servers, entry, write, doctor } = home();
  servers('~/.claude.json', { Shop: entry() });
  write('.claude/settings.local.json', JSON.stringify(REFUSED));
  expect((await doctor()).servers).toMatchObject([{ status: 'connected' }]);
});

test('register says so when a setting keeps the new server off', async () => {
  const { write, mcpInstall } = home();
  write(GEMINI, JSON.stringify({ mcp: { allowed: ['other'] } }));
  const register = async (name: string) =>
    (await mcpInstall(['register', '--name', name, '-a', 'gemini', '--no-verify', '--', 'node']))
      .stdout;
  expect(await register('shop')).toContain('mcp-install.cjs enable shop');
  expect(await register('other')).not.toContain(' enable ');
});

test('enable gets past the lock file that Copilot leaves behind, and keeps it', async () => {
  const { servers, entry, write, mcpInstall, readJson, exists } = home();
  servers('~/.copilot/mcp-config.json', { shop: entry() });
  write('~/.copilot/settings.json', JSON.stringify({ disabledMcpServers: ['shop'] }));
  const lock = write('~/.copilot/settings.json.lock', '');
  await mcpInstall(['enable', 'shop'], { reject: true });
  expect([readJson('~/.copilot/settings.json'), exists(lock)]).toEqual([
    { disabledMcpServers: [] },
    true,
  ]);
});
