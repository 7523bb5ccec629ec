import { renameSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { linkModules } from '../../support/projects.ts';
import { installerSettings } from '../../support/sandbox.ts';
import { claude, type Machine, machineWith, modelSees, trustInClaude, WITNESS } from './support.ts';

const CONNECTED = /^shop: .* - ✔ Connected$/m;
const MULTIPLY = { operation: 'multiply', operand1: 7, operand2: 8 };
const installing = { env: installerSettings(), reject: true };

async function freshMachine() {
  const machine = await machineWith('claude-code');
  onTestFinished(machine.remove);
  return machine;
}

describe('a project made and registered by one command', () => {
  let machine: Machine;
  const listed = async (cwd = '.') => (await claude(machine, ['mcp', 'list'], { cwd })).stdout;
  const inShop = (file: string, args: string[]) =>
    machine.run(file, args, { cwd: machine.at('shop'), ...installing });

  beforeAll(async () => {
    machine = await machineWith('claude-code');
    const args = ['shop', '--register', '-a', 'claude-code,cursor,kiro', '--yes'];
    await machine.run('create-mcp-server', args, installing);
    trustInClaude(machine);
    trustInClaude(machine, 'shop');
  });
  afterAll(() => machine.remove());

  test('connects in user scope with its source gone, and calculates', async () => {
    for (const file of ['~/.cursor/mcp.json', '~/.kiro/settings/mcp.json']) {
      expect(machine.readJson(file).mcpServers.shop.args).toEqual(
        machine.readJson('~/.claude.json').mcpServers.shop.args,
      );
    }
    renameSync(machine.at('shop'), machine.at('away'));
    onTestFinished(() => renameSync(machine.at('away'), machine.at('shop')));

    expect(await listed()).toMatch(CONNECTED);
    expect(JSON.parse(await modelSees(machine, 'shop__calculator', MULTIPLY)).result).toBe(56);
  });

  test('connects in local scope, from a worktree too, and nowhere else', async () => {
    await inShop('mcp-install', ['remove', 'shop', '--yes']);
    await inShop('git', ['add', '--all']);
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.test'];
    await inShop('git', [...identity, 'commit', '--allow-empty', '-m', 'Start']);
    await inShop('git', ['worktree', 'add', '../tree']);
    const register = ['register', '../../shop', '-a', 'claude', '-s', 'local'];
    await machine.run('mcp-install', register, { cwd: machine.at('tree/src'), ...installing });

    expect(await listed('shop')).toMatch(CONNECTED);
    expect(await listed('tree/src')).toMatch(CONNECTED);
    expect(await listed()).not.toContain('shop:');

    await inShop('mcp-install', ['disable', 'shop']);
    expect(await listed('shop')).not.toMatch(CONNECTED);
  });

  test('connects in project scope, from a subfolder of a clone at another path', async () => {
    await inShop('mcp-install', ['register', '.', '-a', 'claude', '-s', 'project']);
    expect(machine.read('shop/.mcp.json')).not.toContain(machine.root);
    await inShop('git', ['add', '.mcp.json']);
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.test'];
    await inShop('git', [...identity, 'commit', '-m', 'Share the server']);
    const clone = 'else where/copy';
    await machine.run('git', ['clone', 'shop', clone], { reject: true });
    renameSync(machine.at('shop'), machine.at('away'));
    trustInClaude(machine, clone);
    const cwd = `${clone}/src/tools`;
    expect(await listed(cwd)).toMatch(/^shop: .* - ✘ Failed/m);

    renameSync(machine.at('away/node_modules'), machine.at(`${clone}/node_modules`));
    await machine.run('npm', ['run', 'build'], { cwd: machine.at(clone), reject: true });

    expect(await listed(cwd)).toMatch(CONNECTED);
    const seen = await modelSees(machine, 'shop__calculator', MULTIPLY, { cwd });
    expect(JSON.parse(seen).result).toBe(56);
  });
});

test('ends a slow call at the registered timeout', async () => {
  const machine = await freshMachine();
  const command = ['node', WITNESS, machine.at('log')];
  const args = ['register', '--name', 'slow', '--timeout', '2s', '--', ...command];
  await machine.run('mcp-install', args, { reject: true });

  expect(await modelSees(machine, 'slow__never', {})).toContain('"never" timed out after 2s');
});

test('calls a tool over HTTP with a referenced key', async () => {
  const machine = await freshMachine();
  await machine.run('create-mcp-server', ['shop', '-t', 'http', '--no-install'], { reject: true });
  linkModules(machine.at('shop'));
  const inShop = { cwd: machine.at('shop'), reject: true };
  await machine.network.run('mcp-install', ['register', '.', '-s', 'project'], inShop);
  const key = /^MCP_API_KEY=(.+)$/m.exec(machine.read('shop/.env'))![1]!;
  const [, variable] = /Bearer \$\{(\w+)\}/.exec(machine.read('shop/.mcp.json'))!;
  expect(variable).toMatch(/^SHOP_/);
  expect(machine.read('shop/.mcp.json')).not.toContain(key);
  await machine.network.start('node', [machine.at('shop/dist/index.js')], {}, 'stderr');

  const withKey = (value: string) =>
    modelSees(machine, 'shop__calculator', MULTIPLY, { cwd: 'shop', env: { [variable!]: value } });

  expect(JSON.parse(await withKey(key)).result).toBe(56);
  expect(await withKey('wrong')).toBe('The tool was not offered.');
});

test("20 registrations at once, beside Claude Code's own, lose nothing", async () => {
  const machine = await freshMachine();
  const names = (prefix: string, length: number) => Array.from({ length }, (_, n) => prefix + n);
  const [ours, theirs] = [names('ours', 20), names('theirs', 5)];
  const addTheirs = async () => {
    for (const name of theirs) await claude(machine, ['mcp', 'add', '-s', 'user', name, 'true']);
  };
  await claude(machine, ['mcp', 'add', '-s', 'user', 'first', 'true']);

  await Promise.all([
    addTheirs(),
    ...ours.map((name) =>
      machine.mcpInstall(['register', '--no-verify', '--name', name, '--', 'true'], {
        reject: true,
      }),
    ),
  ]);

  const kept = Object.keys(machine.readJson('~/.claude.json').mcpServers);
  expect(kept.sort()).toEqual(['first', ...ours, ...theirs].sort());
});
