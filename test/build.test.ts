import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import * as library from '../src/index.ts';
import { ROOT } from './support/sandbox.ts';
import { testSandbox } from './support/test-sandbox.ts';

const DIST = join(ROOT, 'dist');

/** The source line that each frame of a stack trace names. */
function sourceLines(stack: string) {
  return [...stack.matchAll(/^ +at .*[\\/](src[\\/].+\.ts):(\d+):\d+/gm)].map(
    ([, file, line]) => readFileSync(join(ROOT, file!), 'utf8').split('\n')[Number(line) - 1],
  );
}

test.each([
  ['mcpInstall', ['register', 'one', 'two'], 'register takes one SOURCE.'],
  ['createMcpServer', ['shop', '--scope', 'user'], 'does nothing without --register.'],
] as const)('under MCP_DEBUG, a stack trace of %s names source lines', async (name, args, text) => {
  const run = testSandbox()[name];
  const { stderr } = await run([...args], { env: { MCP_DEBUG: '1' } });
  expect(sourceLines(stderr)).toContainEqual(expect.stringContaining(text));
  expect((await run([...args])).stderr).not.toMatch(/^ +at /m);
});

test('a command writes nothing into its own installation', async () => {
  const box = testSandbox();
  cpSync(DIST, box.at('dist'), { recursive: true });
  const before = readdirSync(box.at('dist'));
  expect((await box.run(process.execPath, ['dist/mcp-install.cjs', 'list'])).exitCode).toBe(0);
  expect(readdirSync(box.at('dist'))).toEqual(before);
});

test('import and require both give every export of the library', async () => {
  const index = join(DIST, 'index.js');
  const script = `import(${JSON.stringify(pathToFileURL(index))}).then((imported) =>
    console.log(JSON.stringify([imported, require(${JSON.stringify(index)})].map(Object.keys))))`;
  const { stdout } = await testSandbox().run(process.execPath, ['-e', script]);
  const names = expect.arrayContaining(Object.keys(library));
  expect(JSON.parse(stdout)).toEqual([names, names]);
});

test("the library leaves its host's process and fs as they were", async () => {
  const box = testSandbox();
  box.write(
    'host.cjs',
    `const fs = require('node:fs');
    const { deepStrictEqual } = require('node:assert');
    const state = () => [
      [process.emit, process.reallyExit, process.cwd, process.chdir, fs.close, fs.closeSync],
      [Object.getOwnPropertySymbols(fs), process.sourceMapsEnabled],
      ['exit', 'SIGINT', 'SIGTERM'].map((name) => process.listenerCount(name)),
    ];
    const before = state();
    require(${JSON.stringify(join(DIST, 'index.js'))})
      .register({ name: 'demo', command: ['demo-mcp'], agents: ['cursor'], verify: false })
      .then(() => deepStrictEqual(state(), before));`,
  );
  expect(await box.run(process.execPath, ['host.cjs'])).toMatchObject({ exitCode: 0, stderr: '' });
  expect(box.read('~/.cursor/mcp.json')).toContain('demo-mcp');
});

test('the extension is one file, which loads where there is no editor', async () => {
  const box = testSandbox();
  const code = readFileSync(box.write('extension.cjs', readFileSync(join(DIST, 'extension.cjs'))));
  expect(code.toString()).not.toMatch(/require\(["'`]\.\/[\w-]+-[\w-]{8}\.cjs/);
  const script = "Object.keys(require('./extension.cjs')).sort().join()";
  expect((await box.run(process.execPath, ['-p', script])).stdout).toBe('activate,uninstall');
});

test('the licences of bundled packages ship with them', () => {
  const text = readFileSync(join(DIST, 'THIRD-PARTY-LICENSES.md'), 'utf8');
  for (const name of ['commander', '@clack/prompts', 'yaml'])
    expect(text).toContain(`## ${name}\n`);
});
