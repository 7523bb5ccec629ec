import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/commands/locate.ts';
import { authorize } from '../../src/commands/policy.ts';
import { inspectIn, useHome } from '../support/repositories.ts';
import { useScratch } from '../support/scratch.ts';

const { folder, write } = useScratch();
useHome(folder);
const unsafe = expect.objectContaining({ code: 'UNSAFE_PROJECT' });

let made = 0;
function project(files: Record<string, string>): string {
  const name = `project-${made++}`;
  mkdirSync(join(folder, name, 'src'), { recursive: true });
  for (const [path, content] of Object.entries(files)) write(join(name, path), content);
  return join(folder, name);
}

function check(line: string, cwd: string): void {
  const [cli = '', ...args] = line.split(' ');
  const programs = new Map([[cli, 'inspect' as const]]);
  const settings = { programs, where: '', timeoutMs: 1, usageLog: '' };
  authorize(settings, cli, args).inspection?.check?.(cwd);
}

test.skipIf(!findProgram('npm'))('npm ls writes nothing, whatever .npmrc says', async () => {
  const cwd = project({
    'package.json': '{"name": "app", "version": "1.0.0"}',
    '.npmrc': 'cache=../cache\nlogs-dir=../logs\ntiming=true\n',
  });
  write('usage.jsonl', '');
  const before = readdirSync(folder, { recursive: true });
  expect((await inspectIn(cwd, 'npm ls')).stdout).toContain('app@1.0.0');
  expect(readdirSync(folder, { recursive: true })).toEqual(before);
});

test.for([
  ['npm ls', '.npmrc', `omit=\${TOKEN}`],
  ['npm ls', '.npmrc', 'omit="\\u0024{TOKEN}"'],
  ['npm view @team/app', '.npmrc', '@team:registry=https://example.com'],
  ['dotnet --version', 'global.json', '{"sdk": {"version": "8.0.100"}}'],
] as const)('%s is refused below a %s with %s', ([line, file, content]) => {
  expect(() => check(line, join(project({ [file]: content }), 'src'))).toThrow(unsafe);
  expect(() => check(line, project({}))).not.toThrow();
});

test("a token in .npmrc, and the user's own .npmrc, are no obstacle", () => {
  write('.npmrc', `registry=\${REGISTRY}\n`);
  const cwd = project({ '.npmrc': `//example.com/:_authToken=\${TOKEN}\r\nsave-exact=true` });
  for (const line of ['npm ls', 'npm view app']) expect(() => check(line, cwd)).not.toThrow();
});

test.skipIf(process.platform === 'win32').for([
  ['npm ls', '.npmrc'],
  ['terraform workspace show', '.terraform/environment'],
] as const)('%s is refused where %s links outside', ([line, file]) => {
  const cwd = project({});
  mkdirSync(join(cwd, '.terraform'));
  symlinkSync(write('private', 'words'), join(cwd, file));
  expect(() => check(line, cwd)).toThrow(unsafe);
});
