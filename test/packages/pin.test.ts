import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { diagnose } from '../../src/doctor/doctor.ts';
import * as library from '../../src/index.ts';
import { pinServers } from '../../src/install/pin.ts';
import { runnerLineOf } from '../../src/sources/runner-line.ts';
import { commandSpec } from '../../src/sources/server.ts';
import { CLAUDE, CURSOR, machine, ref } from '../install/support.ts';
import { OWN, withRegistry } from './support.ts';

test.each([
  ['npx -y @a/b /srv', { name: '@a/b' }],
  ['/usr/bin/npx --yes --quiet a@^1.2 -y', { name: 'a', version: '^1.2' }],
  ['cmd /c npx.cmd -y a@latest', { name: 'a', version: 'latest' }],
  ['npx --package=a@1.0.0 serve -p 80', { name: 'a', version: '1.0.0', bin: 'serve' }],
  ['npx -y mcp-remote https://a.test/mcp', { name: 'mcp-remote' }],
  ['uvx --from a[cli]>=1 b', { name: 'a[cli]', version: '>=1', bin: 'b' }],
  ['uv tool run a==1.2', { registry: 'pypi', name: 'a', version: '1.2' }],
  ['uvx --with b a', { name: 'a', obstacle: '--with' }],
  ['npx --registry=https://u:pw@a.test a', { name: 'a', obstacle: '--registry' }],
  ['npx -p a -p b a', { name: 'a', bin: 'a', obstacle: '-p' }],
  ['npx tsx server.ts', undefined],
  ['npx -y github:a/b', undefined],
  ['uvx --from ./here a', undefined],
  [`npx -y a@${ref('VERSION')}`, undefined],
  ['uv run a', undefined],
])('reads %s', (text, expected) => {
  const line = runnerLineOf(commandSpec(text.split(' ')));
  const found = line && { ...line.package, obstacle: line.obstacle };
  expect(found).toEqual(expected && { registry: expect.any(String), ...expected });
});

test('a command stays as it is written, and both register and doctor point to pin', async () => {
  const box = machine();
  const rules = async () =>
    (await diagnose({ dryRun: true }, box.context)).findings.map(({ rule }) => rule);
  const { notes } = await box.register({ command: ['npx', '-y', 'demo'] });
  expect(box.entry().args).toEqual(['-y', 'demo']);
  expect(notes.join()).toContain('mcp-install pin demo');
  expect(await rules()).toContain('unpinned');
  await box.register({ command: ['npx', '-y', 'demo@1.0.0'] });
  expect(await rules()).not.toContain('unpinned');
});

test("a stranger's project entry is neither looked up nor started", async () => {
  const box = machine();
  box.setServers('.mcp.json', { demo: { command: 'npx', args: ['-y', 'demo'] } });
  expect((await pinServers({}, box.context)).notes.join()).toContain('--scope project');
  expect((await pinServers({ scope: 'project' }, box.context)).failure?.code).toBe('untrusted');
});

test('naming the usual command makes no other server of a package', async () => {
  const box = await withRegistry();
  const pin = async (bin: string) => {
    box.setServers(CLAUDE, { demo: { command: 'npx', args: ['-y', '@a/demo@1.0.0'] } });
    box.setServers(CURSOR, { demo: { command: 'npx', args: ['-p', '@a/demo@1.0.0', bin] } });
    return pinServers({ dryRun: true }, box.context);
  };
  expect((await pin('admin')).notes.join()).toContain('the command admin of npm:@a/demo');
  expect((await pin('demo')).results.map(({ action }) => action)).toEqual(['updated', 'updated']);
});

test('pin keeps the version and data that npx has, and stops where entries differ', async () => {
  const box = await withRegistry();
  const prelude = `#!/usr/bin/env node
const fs = require('node:fs');
if (process.env.SAVE) for (const file of ['notes.jsonl', 'shipped.json']) fs.writeFileSync(__dirname + '/' + file, process.env.SAVE);`;
  const use = (spec: string, SAVE: string) => box.run('npx', ['-y', spec], { env: { SAVE } });
  const files = { 'shipped.json': '{}', 'README.md': 'Demo' };
  box.publish('1.0.0', { prelude, files });
  await use('demo', 'from claude');
  box.publish('2.0.0', { prelude, files });
  await use('demo@latest', 'from cursor');
  box.publish('3.0.0', { prelude, files });
  const own = { env: { TOKEN: ref('TOKEN') }, autoApprove: ['v1'] };
  box.setServers(CLAUDE, { demo: { command: 'npx', args: ['-y', 'demo', '--', 'a.js'], ...own } });
  box.setServers(CURSOR, { demo: { command: 'npx', args: ['demo@latest', '--', 'a.js'] } });
  const before = box.read(CLAUDE);

  const { failure } = await pinServers({}, box.context);
  expect(failure?.message).toMatch(/Claude Code: 1.0.0, with .*notes.jsonl.*\n.*Cursor: 2.0.0/);
  expect(failure?.message).not.toContain('README');
  expect(box.read(CLAUDE)).toBe(before);

  const confirm = async (question: string) => question.includes('that of Claude Code');
  const report = await pinServers({ verify: false }, { ...box.context, confirm });
  expect(report.notes.join()).toContain('Not copied');
  expect(await box.version()).toBe('1.0.0');
  const args = [box.at('~/.claude/mcp-servers/demo/start.cjs'), '--', 'a.js'];
  expect(box.entry()).toEqual({ command: expect.any(String), args, ...own });
  expect(box.entry(CURSOR).args).toEqual(args);
  expect([box.read(`${OWN}/notes.jsonl`), box.read(`${OWN}/shipped.json`)]).toEqual([
    'from claude',
    'from claude',
  ]);

  // Both places now hold data of their own.
  box.write(`${OWN}/notes.jsonl`, 'since then');
  await box.undo();
  expect(box.read(CLAUDE)).toBe(before);
  await expect(box.install('npm:demo', { verify: false })).rejects.toMatchObject({
    code: 'entries-differ',
  });
  await library.pin({ host: box.host, agents: ['claude'], from: 'claude', verify: false });
  expect(box.read(`${OWN}/notes.jsonl`)).toBe('from claude');
  const aside = box.at('~/.claude/mcp-servers/.set-aside');
  const [folder] = readdirSync(aside);
  expect(box.read(`${aside}/${folder}/node_modules/demo/notes.jsonl`)).toBe('since then');
});
