import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readProject } from '../../src/core/project.ts';
import { Controller } from '../../src/extension/controller.ts';
import { checkHealth } from '../../src/extension/health.ts';
import { healthPage } from '../../src/extension/health-page.ts';
import { Installation, type Preferences } from '../../src/extension/installation.ts';
import { findNode } from '../../src/extension/node.ts';
import { layOut, serverFiles } from '../../src/pack/server-files.ts';
import { builtProject } from '../support/projects.ts';
import { createSandbox } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';

const workshop = createSandbox();
const DEPLOYED = '~/.claude/mcp-servers/shop/dist/index.js';
afterAll(workshop.remove);
beforeAll(async () => {
  const { root } = await builtProject(workshop, { template: 'raw', addons: ['cli'] });
  layOut(serverFiles(await readProject(root), workshop.host).read(), workshop.at('server'));
});

function machine() {
  const sandbox = testSandbox();
  sandbox.write('~/.claude.json', '{}');
  sandbox.write('~/.cursor/mcp.json', '{}');
  sandbox.write('~/.config/Code/User/mcp.json', '{}');
  function open(version = '0.1.0', preferences: Preferences = {}) {
    const folder = sandbox.at(`acme.shop-${version}`);
    cpSync(workshop.at('server'), `${folder}/server`, { recursive: true });
    sandbox.write(
      `${folder}/server/package.json`,
      JSON.stringify({ name: 'shop', type: 'module', version }),
    );
    const host = { ...sandbox.host, env: { ...sandbox.env, PATH: '' } };
    const installation = new Installation({ folder, publisher: 'acme', name: 'shop', host });
    const chosen = () => ({ node: () => process.execPath, ...preferences });
    return {
      folder,
      installation,
      controller: new Controller(installation, chosen, sandbox.at('storage')),
    };
  }
  const entry = (file = '~/.claude.json') => sandbox.readJson(file).mcpServers?.shop;
  return { ...sandbox, open, entry };
}

test('windows that start at once all end up active, and VS Code is not registered twice', async () => {
  const { open, read } = machine();
  const states = await Promise.all(
    [open(), open(), open()].map(({ controller }) => controller.run('setUp')),
  );
  for (const state of states)
    expect(state).toMatchObject({
      kind: 'active',
      failure: undefined,
      presence: { on: ['claude-code', 'cursor'] },
    });
  expect(read('~/.config/Code/User/mcp.json')).toBe('{}');
});

test('missing files and a new version are set up again, and config.json stays', async () => {
  const { open, at, exists, write, read } = machine();
  await open().controller.run('setUp');
  write('~/.claude/mcp-servers/shop/config.json', '{"programs":{"git":"all"}}');
  rmSync(at(DEPLOYED));
  await open().controller.run('setUp');
  expect(exists(DEPLOYED)).toBe(true);
  const { presence } = await open('0.2.0').controller.run('setUp');
  expect(presence?.deployment?.version).toBe('0.2.0');
  expect(read('~/.claude/mcp-servers/shop/config.json')).toContain('"all"');
});

test('Disable outlasts a restart and an upgrade, and Enable brings the new version', async () => {
  const { open, entry } = machine();
  const { controller } = open();
  await controller.run('setUp');
  await controller.run('disable');
  const upgraded = open('0.2.0').controller;
  expect((await upgraded.run('setUp')).kind).toBe('disabled');
  expect(entry()).toBeUndefined();
  expect(await upgraded.run('enable')).toMatchObject({
    kind: 'active',
    presence: { deployment: { version: '0.2.0' } },
  });
  expect(entry().command).toBe(process.execPath);
});

test('the usage log setting reaches the entries, and leaves them again', async () => {
  const { open, entry } = machine();
  await open('0.1.0', { usageLog: 'log.jsonl' }).controller.run('setUp');
  expect(entry().env.MCP_USAGE_LOG).toBe('log.jsonl');
  await open('0.1.0', { usageLog: '' }).controller.run('setUp');
  expect(entry().env.MCP_USAGE_LOG).toBe('');
});

test('a chosen Node reaches the entries, and one that has gone is replaced', async () => {
  const { open, entry, at } = machine();
  await open().controller.run('setUp');
  symlinkSync(process.execPath, at('node'));
  await open('0.1.0', { node: () => at('node'), isNodeChosen: true }).controller.run('setUp');
  expect(entry().command).toBe(at('node'));
  const withoutNode = open('0.1.0', { node: () => expect.unreachable() });
  expect((await withoutNode.controller.run('setUp')).failure).toBeUndefined();
  rmSync(at('node'));
  await open().controller.run('setUp');
  expect(entry().command).toBe(process.execPath);
});

test("someone else's server of that name is reported, and survives an uninstall", async () => {
  const { open, write, entry, exists } = machine();
  write('~/.cursor/mcp.json', '{"mcpServers":{"shop":{"command":"theirs"}}}');
  const { controller, installation } = open();
  expect((await controller.run('setUp')).failure?.code).toBe('name-taken');
  await installation.uninstall();
  expect(entry('~/.cursor/mcp.json')).toEqual({ command: 'theirs' });
  expect(entry()).toBeUndefined();
  expect(exists(DEPLOYED)).toBe(false);
});

test('health gives the tools and programs, or the cause of a failure as text', async () => {
  const { open, write } = machine();
  const { controller, installation } = open();
  const state = await controller.run('setUp');
  const page = async () => healthPage('shop', await checkHealth('shop', state, installation.host));
  expect(await page()).toMatch(/Connected.*Claude Code.*run_command.*Allowed programs.*git/s);
  write('~/.claude/mcp-servers/shop/config.json', '{"<script>": 1}');
  expect(await page()).toMatch(/Not working.*config\.json.*&#60;script&#62;/s);
});

test("the editor's own runtime is never taken for Node", () => {
  const { at, write, host, home } = testSandbox();
  write('editor/lib/vscode/product.json', '{}');
  cpSync('/bin/true', at('editor/lib/node'));
  symlinkSync(process.execPath, at('~/node'));
  const editor = {
    executable: at('editor/lib/node'),
    root: at('editor/lib/vscode'),
    isElectron: false,
  };
  const withPath = (PATH: string) => findNode('', { ...host, env: { PATH } }, editor);
  expect(withPath(`${at('editor/lib')}:${home}`)).toBe(at('~/node'));
  expect(() => withPath(at('editor/lib'))).toThrow("not on the editor's PATH");
});
