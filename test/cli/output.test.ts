import { readdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withRunnableCommands } from '../../src/cli/command-names.ts';
import { shortenHome } from '../../src/cli/short-path.ts';
import { shellWord } from '../../src/core/printable.ts';
import { ROOT } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';

const host = { home: '/home/al', cwd: '/', env: {}, platform: 'linux' };

describe('the home folder', () => {
  test.each([
    ['Deployed to /home/al/a (see /home/al/b).', 'Deployed to ~/a (see ~/b).'],
    ['\x1b[2m/home/al/a\x1b[22m', '\x1b[2m~/a\x1b[22m'],
    ["Cursor's /home/al/a is Zed's too", "Cursor's ~/a is Zed's too"],
  ])('is shortened in %j', (text, short) => expect(shortenHome(text, host)).toBe(short));

  test.each([
    '/home/alma/a',
    '/backup/home/al/a',
    'file:///home/al/a',
    'register --env-file=/home/al/a',
    "register '/home/al/my shop'",
    "sh -c 'cat /home/al/a'",
    '"cwd": "/home/al/a"',
  ])('stays in %s', (text) => expect(shortenHome(text, host)).toBe(text));

  test('stays on Windows, and where it is the root', () => {
    expect(shortenHome('/home/al/a', { ...host, platform: 'win32' })).toBe('/home/al/a');
    expect(shortenHome('/home/al/a', { ...host, home: '/' })).toBe('/home/al/a');
  });

  test('a shell reads the same words from a shortened command', async () => {
    const piece = fc.constantFrom('/home/al/', '/home/al', ' ', "'", '"', '(', '=', 'a', '~');
    const word = fc.array(piece, { minLength: 1, maxLength: 5 }).map((all) => all.join(''));
    const lines = fc.sample(fc.array(word, { minLength: 1, maxLength: 3 }), {
      seed: 1,
      numRuns: 500,
    });
    const input = lines
      .map((words) => shortenHome(`printf '%s\\n' ${words.map(shellWord).join(' ')}`, host))
      .join('\n');
    expect(input).toContain(' ~/');
    const { stdout } = await testSandbox().run('sh', [], { input, env: { HOME: host.home } });
    expect(stdout).toBe(lines.flat().join('\n'));
  });

  test('stays whole in --json and in a diff', async () => {
    const box = testSandbox();
    const script = box.at('~/server.js');
    const args = ['--name', 'a', '-a', 'goose', '--dry-run', '--', 'node', script];
    const { stdout } = await box.mcpInstall(['register', ...args]);
    expect(stdout).toMatch(/Goose .* ~\/.config\/goose\/config.yaml/);
    expect(stdout).toContain(`- ${script}\n`);
    expect(stdout).not.toContain('\x0e');
    expect((await box.mcpInstall(['register', '--json', ...args])).stdout).not.toContain('~/');
  });
});

describe('a suggested command', () => {
  const commands = readdirSync(join(ROOT, 'src/cli/commands'))
    .map((file) => basename(file, '.ts'))
    .filter((name) => name !== 'create');

  test.each([
    ...commands.map((name) => `Run mcp-install ${name}.`),
    'Name one, as in: create-mcp-server shop',
    '   \x1b[2mcreate-mcp-server shop --yes',
  ])('is respelt in %j', (text) => {
    expect(withRunnableCommands(text, host)).toMatch(/node \S+dist\/[\w-]+\.cjs'? /);
  });

  test.each([
    'Upgrade mcp-install, then run it again.',
    'A newer create-mcp-server than this one wrote it.',
    'and mcp-install registers it that way',
    '/state/mcp-install list',
  ])('is not seen in %j', (text) => expect(withRunnableCommands(text, host)).toBe(text));

  test.each([
    ['in a clone', undefined, {}, /^node /],
    ['under npx', '~/my cache/node_modules/.bin', { npm_config_user_agent: 'npm' }, /^~\/'my /],
    ['once installed', '~/bin', { npm_config_user_agent: 'npm' }, /^mcp-install list$/],
  ])('runs as it is printed, %s', async (_, folder, variables, spelling) => {
    const box = testSandbox();
    const env = { ...variables, PATH: box.env.PATH };
    if (folder) {
      box.write(`${folder}/other`, '');
      symlinkSync(join(ROOT, 'dist/mcp-install.cjs'), box.at(`${folder}/mcp-install`));
      env.PATH = `${box.at(folder)}:${env.PATH}`;
    }
    const { stderr } = await box.mcpInstall(['undo'], { env });
    const [, line] = /Run (.* list) to see/.exec(stderr);
    expect(line).toMatch(spelling);
    const later = await box.run('sh', ['-c', line], { env: folder === '~/bin' ? env : {} });
    expect(later.stdout).toContain('No server is registered.');
  });
});
