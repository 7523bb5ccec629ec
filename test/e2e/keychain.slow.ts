import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { filesHolding, secretRef } from '../secrets/support.ts';
import { startRegistry } from '../sources/registry-mock.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { openKeyring } from './support/keyring.ts';
import { packed } from './support/packed.ts';
import { inTerminal } from './support/terminal.ts';
import { npmTool } from './support/tools.ts';

const VALUE = 'typed-at-the-prompt';
const [PACKAGE, VERSION] = ['@modelcontextprotocol/server-everything', '2026.8.31'];

async function desktop() {
  const box = testSandbox(packed({ installs: true }));
  const keyring = await openKeyring(box);
  onTestFinished(keyring.close);
  const json = async (...args: string[]) =>
    JSON.parse((await box.mcpInstall([...args, '--json'])).stdout);
  return {
    ...box,
    keyring,
    json,
    /** The real server shows its variables, and `call` masks a stored secret among them. */
    async expectStored(name: string, key: string) {
      expect((await json('secret', 'list')).secrets).toMatchObject([
        { key, store: 'keychain', usedBy: [{ name }] },
      ]);
      const { stdout } = await box.mcpInstall(['call', name, 'get-env']);
      expect(stdout).toContain('"API_TOKEN": "***"');
      expect(filesHolding(VALUE, box.root)).toEqual([]);
    },
  };
}

async function everything() {
  const folder = await npmTool([`${PACKAGE}@${VERSION}`]);
  return { command: 'node', args: [join(folder, 'node_modules', PACKAGE, 'dist/index.js')] };
}

test("a registry entry's prompt stores in the keychain", async () => {
  const box = await desktop();
  const registry = await startRegistry();
  onTestFinished(registry.close);
  const environmentVariables = [{ name: 'API_TOKEN', isSecret: true, isRequired: true }];
  const found = { registryType: 'npm', identifier: PACKAGE, version: VERSION };
  registry.publish({
    name: 'com.example/shop',
    packages: [{ ...found, transport: { type: 'stdio' }, environmentVariables }],
  });
  const line = `mcp-install register registry:com.example/shop --registry ${registry.url} -a zed`;
  const screen = await inTerminal(box, line, [['needs API_TOKEN', VALUE, 'Enter']]);
  expect(screen).toContain('exit 0');
  expect(screen).not.toContain(VALUE);
  await box.expectStored('shop', 'shop.API_TOKEN');
});

test("setup's prompt stores in the keychain, and --trust alone gives a clone nothing", async () => {
  const box = await desktop();
  await box.run('git', ['init']);
  const list = async (API_TOKEN: string) => {
    const shop = { ...(await everything()), env: { API_TOKEN } };
    box.write('.mcp.json', JSON.stringify({ mcpServers: { shop } }));
  };
  await list('${API_TOKEN}');
  const screen = await inTerminal(box, 'mcp-install setup -a claude-code,cursor', [
    ['trust', 'y'],
    ['needs API_TOKEN', VALUE, 'Enter'],
  ]);
  expect(screen).toContain('exit 0');
  await box.expectStored('shop', 'shop.API_TOKEN');

  // Another clone, with the same server, which asks for that secret by its name.
  await list(secretRef('shop.API_TOKEN'));
  const cwd = dirname(box.write('../other/.mcp.json', box.read('.mcp.json')));
  await box.mcpInstall(['setup', '--trust', '--yes', '-a', 'claude-code,cursor'], { cwd });
  const { stdout } = await box.mcpInstall(['call', 'shop', 'get-env', '--trust'], { cwd });
  expect(stdout).toContain(`"API_TOKEN": "${secretRef('shop.API_TOKEN')}"`);
  expect((await box.json('secret', 'list')).secrets[0].usedBy).toEqual([
    { name: 'shop', project: box.cwd },
  ]);
});

test('doctor --fix offers to move a plain credential', async () => {
  const box = await desktop();
  const mcpServers = { shop: { ...(await everything()), env: { API_TOKEN: VALUE } } };
  for (const file of ['~/.cursor/mcp.json', '~/.config/Claude/claude_desktop_config.json'])
    box.write(file, JSON.stringify({ mcpServers }));
  const screen = await inTerminal(box, 'mcp-install doctor --fix', [['Move it', 'y']]);
  expect(screen).toContain('exit 0');
  await box.expectStored('shop', 'shop.API_TOKEN');
  await box.mcpInstall(['undo'], { reject: true });
  expect(box.readJson('~/.cursor/mcp.json')).toEqual({ mcpServers });
});

test('a keychain that is locked, or does not answer, is an error and never a fallback', async () => {
  const box = await desktop();
  const set = (key: string) => box.mcpInstall(['secret', 'set', key], { input: VALUE });
  expect(await inTerminal(box, 'mcp-install secret set A', [['of A', VALUE, 'Enter']])).toMatch(
    /Stored A under the system keychain.*exit 0/s,
  );
  const thaw = box.keyring.freeze();
  expect((await set('B')).stderr).toContain('did not answer in 20 s');
  thaw();
  await box.keyring.lock();
  expect((await set('B')).stderr).toContain('The system keychain is locked.');
  expect((await box.json('secret', 'list')).secrets).toMatchObject([{ key: 'A' }]);
});
