import { expect, onTestFinished, test, vi } from 'vitest';
import { AGENTS, findAgent } from '../../../src/agents/registry.ts';
import type { Agent } from '../../../src/agents/types.ts';
import { DRIVERS, type Driver } from './drivers.ts';
import { AWKWARD, type Machine, machineWith, WITNESS } from './support.ts';

const TEXT = 'two words, "quoted", it\'s C:\\a\\b #1: naïve=%d; {x}';
const DOLLARS = 'pa$sword9 $$';
const TIMEOUT_MS = 4000;
/** Below every agent's default limit for a call. */
const PATIENCE_MS = 50_000;

/** Registers the servers, and returns what each of those that should connect must have seen. */
async function registerAll(machine: Machine, agent: Agent, driver: Driver) {
  const { tool, noReference = [], waitsRegardless } = driver;
  const url = await machine.network.start('node', [WITNESS, machine.at('far'), '--http']);
  const register = (name: string, args: string[], reject = true) =>
    machine.mcpInstall(['register', '-a', agent.id, '--no-verify', '--name', name, ...args], {
      env: { WITNESS_TOKEN: 'at-registration' },
      reject,
    });
  const witness = (name: string) => ['--', 'node', WITNESS, machine.at(name)];

  /** Registers with a reference where the agent has them, and otherwise with a plain value. */
  async function withToken(name: string, place: 'env' | 'header', args: string[]) {
    const [flag, reference, plain] =
      place === 'env'
        ? ['-e', 'WITNESS_TOKEN', 'WITNESS_TOKEN=plain']
        : ['-H', 'Authorization: Bearer ${WITNESS_TOKEN}', 'Authorization: Bearer plain'];
    const { failed, stdout, stderr } = await register(name, [flag, reference, ...args], false);
    expect(failed, stdout + stderr).toBe(noReference.includes(place));
    if (failed) await register(name, [flag, plain, ...args]);
    return failed ? 'plain' : 'at-launch';
  }

  const near = ['-e', `WITNESS_TEXT=${TEXT}`, ...witness('near'), ...AWKWARD];
  const far = [url, ...(tool ? ['--timeout', `${TIMEOUT_MS}ms`] : [])];
  const seen: Record<string, object> = {
    near: { token: await withToken('near', 'env', near), text: TEXT, args: AWKWARD },
    far: { authorization: `Bearer ${await withToken('far', 'header', far)}` },
  };

  // An agent that would change the value must be skipped.
  const dollars = ['-e', `WITNESS_TEXT=${DOLLARS}`, ...witness('dollars')];
  const { failed, stdout, stderr } = await register('dollars', dollars, false);
  if (failed) expect(stdout + stderr).toContain('WITNESS_TEXT');
  else seen.dollars = { text: DOLLARS };

  await register('off', witness('off'));
  await machine.mcpInstall(['disable', 'off'], { reject: true });

  if (!tool && agent.startupTimeout) {
    const late = (name: string, limit: string) =>
      register(name, ['--startup-timeout', limit, '-e', 'WITNESS_DELAY=4000', ...witness(name)]);
    await late('awaited', '90s');
    await late('abandoned', '1s');
    seen.awaited = {};
    if (waitsRegardless) seen.abandoned = {};
  }
  return seen;
}

const ran: (Agent & { differs?: Partial<Driver> })[] = [
  ...AGENTS.filter(({ evidence }) => evidence === 'run'),
  {
    ...findAgent('opencode'),
    version: '2.2.5',
    differs: { tool: undefined },
  },
];

test.for(ran)(
  '$id $version gets each value whole, and obeys the timeout and the off switch',
  async (agent) => {
    const driver = { ...DRIVERS[agent.id]!, ...agent.differs };
    const machine = await machineWith(agent.id, agent.version);
    onTestFinished(machine.remove);
    await driver.prepare?.(machine);
    const expected = await registerAll(machine, agent, driver);
    const names = Object.keys(expected);

    const variables = { WITNESS_TOKEN: 'at-launch' };
    const { stdout, stderr } = await driver.start({
      ...machine,
      version: agent.version!,
      variables,
      prompt: driver.tool ? `CALL ${driver.tool} ${JSON.stringify(driver.input ?? {})}` : 'hello',
      launch: (file, args, env) =>
        machine.network.run(file, args, { env: { ...variables, ...env }, timeout: 600_000 }),
      connected: () =>
        vi.waitFor(() => expect(names.filter(machine.exists)).toEqual(names), 120_000),
    });

    const output = stdout + stderr;
    const connected = [...new Set([...names, 'off', 'abandoned'])].filter(machine.exists);
    const seen = connected.map((name) => [name, JSON.parse(machine.read(name).split('\n')[0]!)]);
    expect(connected, output).toEqual(names);
    expect(Object.fromEntries(seen)).toMatchObject(expected);
    if (!driver.tool) return;

    expect(machine.exists('far.called'), output).toBe(true);
    const waited = Number(machine.read('model.log'));
    expect(waited, output).toBeGreaterThanOrEqual(TIMEOUT_MS);
    expect(waited, output).toBeLessThan(PATIENCE_MS);
  },
);
