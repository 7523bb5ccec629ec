import { chmodSync, lstatSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ROOT, SHARED } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { CLAUDE, CODEX, CURSOR, ref, serverSource, ZED } from './support.ts';

const demo = (agent: string, ...flags: string[]) => [
  ...['register', '--name', 'demo', '--no-verify', '-a', agent],
  ...flags,
  ...['--', 'node', 'new.js'],
];

describe('mcp-install', () => {
  it('keeps arguments until a bare -- clears them', async () => {
    const box = testSandbox();
    const argsAfter = async (...words: string[]) => {
      await box.mcpInstall(['register', 'npm:demo', '--link', '--no-verify', ...words]);
      return box.readJson(CLAUDE).mcpServers.demo.args.slice(2);
    };
    expect([await argsAfter('--', '-r'), await argsAfter(), await argsAfter('--')]).toEqual([
      ['-r'],
      ['-r'],
      [],
    ]);
  });

  it('hands a server its arguments and variables exactly', async () => {
    const box = testSandbox();
    const record = `require('fs').writeFileSync('got', JSON.stringify([process.argv.slice(2), process.env.A]));`;
    const args = ['a b', `"it's"`, 'C:\\x\\', '--json'];
    const script = box.write('demo.cjs', serverSource(record));
    const { stdout, exitCode } = await box.mcpInstall([
      'register',
      '-a',
      'claude',
      '--link',
      '--env',
      'A=b=c',
      script,
      '--',
      ...args,
    ]);
    expect([exitCode, box.readJson('got')]).toEqual([0, [args, 'b=c']]);
    expect(stdout).toContain('demo answers, with 1 tool: ping');
  });

  it('writes, and prints, the file that the agent really reads', async () => {
    const box = testSandbox();
    const env = { CODEX_HOME: box.at('~/moved') };
    const { stdout } = await box.mcpInstall(demo('codex,cursor', '--timeout', '90s'), { env });
    expect(box.read('~/moved/config.toml')).toContain('tool_timeout_sec = 90');
    expect(stdout).toContain('~/moved/config.toml');
    expect(stdout).toContain('Cursor has no call timeout');
  });

  it('shows a coloured diff with no credential in it, for a dry run', async () => {
    const box = testSandbox();
    const env = { OLD_KEY: 'hunter1' };
    box.write(
      CLAUDE,
      JSON.stringify({
        other: 'private',
        mcpServers: { demo: { command: 'node', args: ['old.js'], env } },
      }),
    );
    const before = box.read(CLAUDE);
    const words = demo('claude,codex,goose,continue', '-e', 'KEY=hunter2', '--dry-run');
    const { stdout } = await box.mcpInstall(words, { env: { FORCE_COLOR: '1' } });
    expect(stdout).toContain('\x1b[31m-');
    expect(stdout).toContain('\x1b[32m+[mcp_servers.demo]');
    expect(stdout).not.toMatch(/hunter|private/);
    expect([box.read(CLAUDE), readdirSync(box.home)]).toEqual([before, ['.claude.json']]);
  });

  it('reads a snippet from stdin, and prints one JSON document for each command', async () => {
    const box = testSandbox();
    const input =
      '\ufeff{"mcpServers": {"one": {"command": "a", "env": {"KEY": "hunter2"}}, "two": {"url": "https://a.test/mcp"}}}';
    const json = async (words: string, options = {}) => {
      const { stdout } = await box.mcpInstall([...words.split(' '), '--json'], options);
      expect(stdout).not.toContain('hunter2');
      return JSON.parse(stdout);
    };
    expect((await json('register - --no-verify -a claude', { input })).servers).toHaveLength(2);
    expect((await json('list')).servers).toHaveLength(2);
    for (const words of [
      'sync --from claude -a kiro',
      'disable one',
      'enable one',
      'remove one',
      'undo --dry-run',
    ]) {
      expect(await json(words)).toMatchObject({ ok: true, results: [{}, {}] });
    }
    expect(await json('remove one')).toMatchObject({
      ok: false,
      error: { code: 'not-registered' },
    });
  });

  it('shows only the entry when it would undo a first registration', async () => {
    const box = testSandbox();
    await box.mcpInstall(demo('claude,codex'));
    const { stdout } = await box.mcpInstall(['undo', '--dry-run']);
    expect(stdout.match(/^@@.*/gm)?.sort()).toEqual([
      '@@ mcpServers.demo @@',
      '@@ mcp_servers.demo @@',
    ]);
  });

  it('does not call a sync check that passes a dry run', async () => {
    const box = testSandbox();
    await box.mcpInstall(demo('claude,kiro'));
    const { stdout } = await box.mcpInstall(['sync', '--from', 'claude', '-a', 'kiro', '--check']);
    expect(stdout.trim()).toMatch(/In sync$/);
  });

  it('keeps control characters in a config file off the terminal', async () => {
    const box = testSandbox();
    box.write(
      '.mcp.json',
      JSON.stringify({ mcpServers: { 'a\x1b[2J': { command: '\x1b]0;x\x07' } } }),
    );
    for (const words of [['list'], ['remove', 'a\x1b[2J', '--dry-run']]) {
      const { stdout } = await box.mcpInstall(words);
      expect([stdout.includes('\x1b'), stdout.includes('a\\u001b[2J')]).toEqual([false, true]);
    }
  });

  it.each([
    [2, demo('claude', '--timeout', '90'), 'ambiguous'],
    [2, demo('curser'), 'Did you mean cursor?'],
    [2, demo('claude', '-H', 'Bearer hunter2'), 'Authorization: Bearer'],
    [2, demo('claude', '-e', 'sk-hunter2!'), 'KEY=VALUE'],
    [2, demo('claude', '-e', `ghp_hunter2${'a'.repeat(30)}`), 'without the $'],
    [2, ['register', 'npx', '-y', 'demo-mcp'], 'after --'],
    [1, ['list', '--config-file', 'typo.json'], 'typo.json does not exist'],
    [1, demo('cursor', '-s', 'local'), 'Cursor has no local scope'],
    [
      1,
      ['register', 'https://a.test/mcp', '--no-verify', '-s', 'project', '-a', 'claude-desktop'],
      'Claude Desktop',
    ],
  ])('exits %i for %j, and writes nothing', async (code, words, message) => {
    const box = testSandbox();
    const { exitCode, stdout, stderr } = await box.mcpInstall(words);
    expect([exitCode, readdirSync(box.home)]).toEqual([code, []]);
    expect(stderr).toContain(message);
    expect(stdout + stderr).not.toMatch(/hunter2|^\s+at /m);
  });

  it('keeps a link and a mode, and refuses a read-only file by name', async () => {
    const box = testSandbox();
    const real = box.write('~/dotfiles/claude.json', '{}');
    chmodSync(real, 0o640);
    symlinkSync(real, box.at(CLAUDE));
    await box.mcpInstall(demo('claude'));
    expect([lstatSync(box.at(CLAUDE)).isSymbolicLink(), lstatSync(real).mode & 0o777]).toEqual([
      true,
      0o640,
    ]);
    chmodSync(real, 0o440);
    const { exitCode, stderr } = await box.mcpInstall(['remove', 'demo']);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('.claude.json is read-only')]);
  });

  it.skipIf(process.platform === 'win32')(
    'leaves the old file whole when there is no room for the new one',
    async () => {
      const box = testSandbox();
      const before = JSON.stringify({ history: 'x'.repeat(200_000) });
      box.write(CLAUDE, before);
      const command = [process.execPath, join(ROOT, 'dist/mcp-install.cjs'), ...demo('claude')];
      const { exitCode } = await box.run('sh', [
        '-c',
        'ulimit -f 64 && exec "$@"',
        'sh',
        ...command,
      ]);
      expect([exitCode, box.read(CLAUDE) === before]).toEqual([1, true]);
      expect(readdirSync(box.home).sort()).toEqual(['.claude.json', '.local']);
      expect((await box.mcpInstall(['undo'])).stderr).toContain('nothing to undo');
    },
  );
});

describe.skipIf(!SHARED)('files that break other installers', () => {
  function boxWith(sample: string, file: string) {
    const box = testSandbox();
    box.write(file, readFileSync(join(SHARED!, 'cases/configs', sample)));
    return { ...box, original: box.read(file) };
  }

  it.each([
    ['zed-comments.jsonc', 'zed', ZED],
    ['cursor-bom-crlf.json', 'cursor', CURSOR],
    ['codex-inline.toml', 'codex', CODEX],
    ['goose-comments.yaml', 'goose', '~/.config/goose/config.yaml'],
  ])('%s comes back whole after register and remove', async (sample, agent, file) => {
    const box = boxWith(sample, file);
    await box.mcpInstall(demo(agent));
    expect(box.read(file)).toContain('new.js');
    await box.mcpInstall(['remove', 'demo']);
    expect(box.read(file)).toBe(box.original);
  });

  it("claude-existing-entry.json keeps the user's fields, and no stdio field under a URL", async () => {
    const box = boxWith('claude-existing-entry.json', CLAUDE);
    await box.mcpInstall(demo('claude'));
    const kept = [
      '9007199254740993',
      '1.0',
      `{ "TOKEN": "${ref('DEMO_TOKEN')}" }`,
      '45000',
      '"mine"',
      'new.js',
    ];
    for (const text of kept) expect(box.read(CLAUDE)).toContain(text);
    const url = 'https://a.test/mcp';
    await box.mcpInstall([
      'register',
      url,
      '--name',
      'demo',
      '--no-verify',
      '--force',
      '-a',
      'claude',
    ]);
    expect(box.readJson(CLAUDE).mcpServers.demo).toEqual({
      type: 'http',
      url,
      timeout: 45_000,
      note: 'mine',
    });
  });

  it('claude-truncated.json is refused with its line and column', async () => {
    const box = boxWith('claude-truncated.json', CLAUDE);
    const { exitCode, stderr } = await box.mcpInstall(demo('claude'));
    expect([exitCode, box.read(CLAUDE)]).toEqual([1, box.original]);
    expect(stderr).toMatch(/\.claude\.json:4:\d+/);
  });

  it("codex-spellings.toml loses the entry's sub-table and not the next table's comment", async () => {
    const box = boxWith('codex-spellings.toml', CODEX);
    await box.mcpInstall(['remove', 'demo']);
    expect(box.read(CODEX)).not.toMatch(/demo|LEVEL/);
    expect(box.read(CODEX)).toContain('# belongs to the next table\n[profiles.fast]');
    await box.mcpInstall(['undo']);
    expect(box.read(CODEX)).toBe(box.original);
  });
});
