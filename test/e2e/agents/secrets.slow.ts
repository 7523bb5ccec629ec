import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { filesHolding, secretRef } from '../../secrets/support.ts';
import { openKeyring } from '../support/keyring.ts';
import { DRIVERS } from './drivers.ts';
import { claude, type Machine, machineWith, trustInClaude, WITNESS } from './support.ts';

const FIRST = 'first $ecret, "quoted" \\ naïve';
const SECOND = 'second-secret-value';
/** Notes the server's variables, and the arguments of the launcher and its children. */
const SPY = 'env > env.txt; ps -o args= -p "$PPID" --ppid "$PPID" > args.txt; exec node "$@"';

/** Starts the agent, and returns what it tells its user about the servers. */
const START: Record<string, (machine: Machine) => Promise<string>> = {
  async codex({ network }) {
    const required = ['near', 'far'].flatMap((name) => ['-c', `mcp_servers.${name}.required=true`]);
    const args = ['exec', '--skip-git-repo-check', ...required, 'hello'];
    return (await network.run('codex', args)).stderr;
  },
  async 'claude-code'(machine) {
    trustInClaude(machine);
    const { stdout, stderr } = await claude(machine, ['mcp', 'list']);
    return stdout + stderr;
  },
};

test.for(Object.keys(START))(
  '%s gets secrets from a real gnome-keyring, after this package is gone',
  async (id) => {
    const machine = await machineWith(id);
    onTestFinished(machine.remove);
    const keyring = await openKeyring(machine);
    onTestFinished(keyring.close);
    await DRIVERS[id]!.prepare?.(machine);
    const url = await machine.network.start('node', [WITNESS, machine.at('far'), '--http']);

    // A copy, which can be deleted.
    const modules = machine.at('../package/node_modules');
    cpSync(join(inject('consumer'), 'node_modules'), modules, { recursive: true });
    const program = join(modules, 'create-mcp-server/dist/mcp-install.cjs');
    const run = (args: string[], input?: string) =>
      machine.network.run('node', [program, ...args], { input, reject: true });
    await run(['secret', 'set', 'TOKEN'], `${FIRST}\n`);
    await run(['secret', 'set', 'BEARER'], 'first-bearer-value');
    const register = (name: string, args: string[]) =>
      run(['register', '-a', id, '--name', name, ...args]);
    machine.write('.env', 'WITNESS_TEXT="from the file"\n');
    await register('near', [
      ...['-e', `WITNESS_TOKEN=${secretRef('TOKEN')}`, '--env-file', '.env'],
      ...['--', 'sh', machine.write('spy.sh', SPY), WITNESS, machine.at('near')],
    ]);
    await register('far', [url, '-H', `Authorization: Bearer ${secretRef('BEARER')}`]);
    rmSync(modules, { recursive: true });

    async function start() {
      for (const file of ['near', 'far']) rmSync(machine.at(file), { force: true });
      const output = await START[id]!(machine);
      const [near, far] = ['near', 'far'].map(
        (file) => machine.exists(file) && JSON.parse(machine.read(file).split('\n')[0]!),
      );
      return { output, near, far };
    }
    expect(await start()).toMatchObject({
      near: { token: FIRST, text: 'from the file' },
      far: { authorization: 'Bearer first-bearer-value' },
    });
    expect(machine.read('env.txt').includes('DBUS_SESSION_BUS_ADDRESS')).toBe(id !== 'codex');
    expect(machine.read('args.txt')).toContain('launcher.cjs near');
    expect(machine.read('args.txt')).not.toContain('$ecret');

    const rotate = ['secret', 'set', 'TOKEN'];
    await machine.mcpInstall(rotate, { input: SECOND, reject: true });
    expect(await start()).toMatchObject({ near: { token: SECOND } });
    for (const value of ['$ecret', SECOND, 'first-bearer-value', 'from the file'])
      expect(filesHolding(value, machine.home)).toEqual([]);
    // The keyring holds the key to the values, and no file of ours does.
    const held = await machine.run('secret-tool', ['lookup', 'service', 'mcp-install']);
    expect(held.stdout).toMatch(/^[\da-f]{64}$/);
    expect(filesHolding(held.stdout, machine.home)).toEqual([]);

    await machine.mcpInstall(['secret', 'remove', 'BEARER', '--yes'], { reject: true });
    expect(await start()).toMatchObject({
      far: false,
      output: expect.stringContaining('The secret BEARER is not set'),
    });
    await keyring.lock();
    expect(await start()).toMatchObject({
      near: false,
      output: expect.stringContaining('The system keychain is locked'),
    });
  },
);
