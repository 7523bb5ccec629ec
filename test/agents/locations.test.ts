import { chmodSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { detectAgents } from '../../src/agents/detect.ts';
import { entriesIn, pathsToRead } from '../../src/agents/entries.ts';
import {
  borrowedLocations,
  locate,
  locationsIn,
  locationsOf,
  mapId,
} from '../../src/agents/locations.ts';
import { offSwitch } from '../../src/agents/off-switch.ts';
import { projectKey, projectRoot } from '../../src/agents/project-root.ts';
import { AGENTS, findAgent } from '../../src/agents/registry.ts';
import { readConfig } from '../../src/config/file.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { LINUX, refusal, WINDOWS } from './support.ts';

const claude = findAgent('claude');
const userFile = (id: string, host: any) => locate(findAgent(id), 'user', host).file.path;

function sandboxWith(...files: string[]) {
  const sandbox = testSandbox();
  for (const file of files) sandbox.write(file, '');
  return {
    ...sandbox,
    inFolder: (folder: string) => ({ ...sandbox.host, cwd: sandbox.at(folder) }),
  };
}

describe('relocating variables', () => {
  const MOVES = [
    ['claude-code', 'CLAUDE_CONFIG_DIR', '/x/.claude.json'],
    ['codex', 'CODEX_HOME', '/x/config.toml'],
    ['gemini', 'GEMINI_CLI_HOME', '/x/.gemini/settings.json'],
    ['qwen', 'QWEN_HOME', '/x/settings.json'],
    ['opencode', 'XDG_CONFIG_HOME', '/x/opencode/opencode.json'],
    ['copilot', 'COPILOT_HOME', '/x/mcp-config.json'],
    ['claude-desktop', 'XDG_CONFIG_HOME', '/x/Claude/claude_desktop_config.json'],
    ['kiro', 'KIRO_HOME', '/x/settings/mcp.json'],
    ['vscode', 'XDG_CONFIG_HOME', '/x/Code/User/mcp.json'],
    ['cline', 'CLINE_MCP_SETTINGS_PATH', '/x'],
    ['cline', 'CLINE_DATA_DIR', '/x/settings/cline_mcp_settings.json'],
    ['cline', 'CLINE_DIR', '/x/data/settings/cline_mcp_settings.json'],
    ['zed', 'FLATPAK_XDG_CONFIG_HOME', '/x/zed/settings.json'],
    ['zed', 'XDG_CONFIG_HOME', '/x/zed/settings.json'],
    ['continue', 'CONTINUE_GLOBAL_DIR', '/x/config.yaml'],
    ['kilo', 'XDG_CONFIG_HOME', '/x/kilo/kilo.json'],
    ['goose', 'GOOSE_PATH_ROOT', '/x/config/config.yaml'],
    ['goose', 'XDG_CONFIG_HOME', '/x/goose/config.yaml'],
    ['amp', 'AMP_SETTINGS_FILE', '/x'],
    ['amp', 'XDG_CONFIG_HOME', '/x/amp/settings.json'],
    ['crush', 'CRUSH_GLOBAL_CONFIG', '/x/crush.json'],
    ['crush', 'XDG_CONFIG_HOME', '/x/crush/crush.json'],
    ['kimi', 'KIMI_CODE_HOME', '/x/mcp.json'],
    ['grok', 'GROK_HOME', '/x/config.toml'],
    ['pi', 'PI_CODING_AGENT_DIR', '/x/mcp.json'],
    ['mcporter', 'MCPORTER_CONFIG', '/x'],
    ['mcporter', 'XDG_CONFIG_HOME', '/x/mcporter/mcporter.json'],
    ['openclaw', 'OPENCLAW_CONFIG_PATH', '/x'],
    ['openclaw', 'OPENCLAW_STATE_DIR', '/x/openclaw.json'],
    ['openclaw', 'OPENCLAW_HOME', '/x/.openclaw/openclaw.json'],
    ['copilot-jetbrains', 'XDG_CONFIG_HOME', '/x/github-copilot/intellij/mcp.json'],
    ['hermes', 'HERMES_HOME', '/x/config.yaml'],
  ] as const;

  test.each(MOVES)('%s follows %s unless it is empty', (id, variable, path) => {
    expect(userFile(id, { ...LINUX, env: { [variable]: '/x' } })).toBe(path);
    expect(userFile(id, { ...LINUX, env: { [variable]: '' } })).toBe(userFile(id, LINUX));
  });

  test('are the ones that the definitions list', () => {
    const listed = AGENTS.flatMap(({ id, movedBy = [] }) => movedBy.map((name) => [id, name]));
    expect(listed).toEqual(MOVES.map(([id, name]) => [id, name]));
  });

  test('XDG does not move Copilot, and APPDATA moves Windows applications', () => {
    const xdg = { ...LINUX, env: { XDG_CONFIG_HOME: '/x' } };
    expect(userFile('copilot', xdg)).toBe('/no/home/.copilot/mcp-config.json');
    const roaming = { ...WINDOWS, env: { APPDATA: 'R:\\Roam' } };
    expect(userFile('vscode', roaming)).toBe('R:\\Roam\\Code\\User\\mcp.json');
  });
});

test.each([
  ['claude-code', '~/.claude/.config.json', '~/.claude/.config.json'],
  ['opencode', '~/.config/opencode/opencode.jsonc', '~/.config/opencode/opencode.jsonc'],
  ['amp', '~/.config/amp/settings.jsonc', '~/.config/amp/settings.jsonc'],
  ['windsurf', '~/.codeium/windsurf/other', '~/.codeium/windsurf/mcp_config.json'],
  ['antigravity', '~/.gemini/antigravity/other', '~/.gemini/antigravity/mcp_config.json'],
  ['vscode', '~/.config/Code - Insiders/User/other', '~/.config/Code - Insiders/User/mcp.json'],
  ['continue', '~/.continue/config.json', '~/.continue/mcpServers/servers.yaml'],
])('%s, given %s, uses %s', (id, present, used) => {
  const { host, at } = sandboxWith(present);
  expect(userFile(id, { ...host, platform: 'linux' })).toBe(at(used));
});

test('Claude Desktop installed as MSIX reads its private copy', () => {
  const folder = '~/AppData/Local/Packages/Claude_pzs8sxrjxfjjc';
  const { host, at } = sandboxWith(`${folder}/other`);
  expect(userFile('claude-desktop', { ...host, platform: 'win32' })).toBe(
    at(`${folder}/LocalCache/Roaming/Claude/claude_desktop_config.json`),
  );
});

test("OpenCode's two files and two maps are all read, and the inner map is no server", async () => {
  const { host, write } = sandboxWith('opencode.jsonc');
  write('opencode.json', '{"mcp": {"a": {}, "servers": {"b": {}}}}');
  const names = [];
  for (const location of locationsIn(findAgent('opencode'), 'project', host)) {
    const view = await readConfig(location.file, pathsToRead(location));
    names.push([...entriesIn(location, view).keys()]);
  }
  expect(names).toEqual([['a'], ['b'], [], []]);
});

test("reads every YAML file in Continue's project folder", () => {
  const { host, at } = sandboxWith('.continue/mcpServers/a.yml', '.continue/mcpServers/notes.txt');
  const files = locationsIn(findAgent('continue'), 'project', host).map(({ file }) => file.path);
  expect(files).toEqual(
    ['servers.yaml', 'a.yml'].map((file) => at(`.continue/mcpServers/${file}`)),
  );
});

test('lists the winning scope first, and knows which maps are shared', () => {
  expect(locationsOf(claude, LINUX).map(({ scope }) => scope)).toEqual([
    'local',
    'project',
    'user',
  ]);
  const shared = mapId(locate(claude, 'project', LINUX));
  expect(mapId(locate(findAgent('copilot'), 'project', LINUX))).toBe(shared);
  expect(borrowedLocations(findAgent('vscode'), LINUX).map(mapId)).toContain(shared);
  expect(mapId(locate(claude, 'local', LINUX))).not.toBe(mapId(locate(claude, 'user', LINUX)));
});

test('a given config file keeps the dialect and takes its format from its ending', () => {
  expect(locate(claude, 'user', LINUX, 'x/a.yml')).toMatchObject({
    file: { path: '/no/work/x/a.yml', format: 'yaml' },
    key: ['mcpServers'],
  });
});

describe('the project', () => {
  test.each([
    [['.git/HEAD'], '.'],
    [['.git/HEAD', 'a/.cursor/mcp.json'], 'a'],
    [['.mcp.json', 'a/.git/HEAD'], 'a'],
    [['.mcp.json'], '.'],
    [['.cursor/mcp.json'], 'a/b'],
    [[], 'a/b'],
  ])('with %j is %s, seen from a/b', (files, root) => {
    const { inFolder, at } = sandboxWith(...files);
    expect(projectRoot(inFolder('a/b'))).toBe(at(root));
  });

  test('is never the home, even one kept in git', () => {
    const { inFolder, at } = sandboxWith('~/.git/HEAD', '~/.mcp.json');
    expect(projectRoot(inFolder('~/a'))).toBe(at('~/a'));
    expect(() => locate(findAgent('cursor'), 'project', inFolder('~/'))).toThrow(
      refusal('no-scope'),
    );
  });

  test("is, for Claude's local scope, the real root of the main checkout", () => {
    const { inFolder, at, write } = sandboxWith('main/a/file', 'tree/a/file', 'plain/file');
    write('main/.git/worktrees/tree/commondir', '../..\n');
    write('tree/.git', 'gitdir: ../main/.git/worktrees/tree\n');
    write('main/module/.git', 'gitdir: ../.git/modules/module\n');
    symlinkSync(at('main/a'), at('link'), 'junction');
    const keys = ['main/a', 'tree/a', 'link', 'main/module', 'plain'].map(inFolder).map(projectKey);
    expect(keys).toEqual(['main', 'main', 'main', 'main/module', 'plain'].map(at));
    expect(locate(claude, 'local', WINDOWS).key).toEqual(['projects', 'Q:/No/Work', 'mcpServers']);
  });
});

test("Claude's off switch is a list in the user file, whatever the entry's scope", () => {
  const turn = offSwitch(locate(claude, 'project', LINUX), 'demo', LINUX)!;
  expect(turn.file.path).toBe('/no/home/.claude.json');
  expect(turn.path).toEqual(['projects', '/no/work', 'disabledMcpServers']);
  expect(turn.turned(['other'], true)).toEqual(['other', 'demo']);
  expect(turn.turned(['demo', 'other'], false)).toEqual(['other']);
  expect(turn.turned(['demo'], false)).toBeUndefined();
});

test('switching on removes the field, unless the agent needs it', () => {
  const turn = (id: string) => offSwitch(locate(findAgent(id), 'user', LINUX), 'demo', LINUX)!;
  expect(turn('codex').turned(false, false)).toBeUndefined();
  expect(turn('goose').turned(false, false)).toBe(true);
  expect(turn('kiro').turned(false, false)).toBe(false);
});

test('detection is not fooled by shared folders, and looks on PATH', () => {
  const { host, at } = sandboxWith('~/.claude/mcp-servers/a', '~/.gemini/config/a', 'bin/codex');
  chmodSync(at('bin/codex'), 0o755);
  const found = detectAgents({ ...host, platform: 'linux', env: { PATH: at('bin') } });
  expect(found.map(({ id }) => id)).toEqual(['codex', 'antigravity']);
});

test('mcp-install agents shows what is detected, its files and the evidence', async () => {
  const { mcpInstall, at } = sandboxWith('~/.codex/config.toml');
  const { stdout } = await mcpInstall(['agents', '-a', 'cursor,codex']);
  expect(stdout).toMatch(/✔ codex .* ran 0\.177\.4\n +cursor .* read docs/);
  expect(stdout).toContain('~/.codex/config.toml, .codex/config.toml');

  const { agents } = JSON.parse((await mcpInstall(['agents', '-s', 'user', '--json'])).stdout);
  expect(agents).toHaveLength(30);
  expect(agents.find(({ id }: any) => id === 'codex')).toMatchObject({
    detected: true,
    files: [{ scope: 'user', path: at('~/.codex/config.toml'), exists: true }],
    timeout: { field: 'tool_timeout_sec', unit: 's' },
  });
});

test('mcp-install agents shows the settings of an agent that is named', async () => {
  const { mcpInstall } = sandboxWith();
  const { stdout } = await mcpInstall(['agents', '-a', 'claude,qwen,zed,openclaw']);
  const lines = stdout.split('\n').map((line) => line.replace(/ {2,}/, ': '));
  expect(lines).toEqual(
    expect.arrayContaining([
      'Files moved by: CLAUDE_CONFIG_DIR',
      'Start-up timeout: MCP_TIMEOUT (ms), default 30s',
      'Start-up timeout: discoveryTimeoutMs (ms), default 30s, 5s for a URL',
      'Call timeout: timeout (s), default 1m, at most 10m',
      `Refused as plain text: \${NAME}`,
      'tools --only: the launcher',
      "tools --only: the entry's toolFilter.include",
      'tools --deny: permissions.deny in ~/.claude/settings.json',
    ]),
  );
});
