import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findAgent } from '../../../src/agents/registry.ts';
import { ROOT } from '../../support/sandbox.ts';
import { DRIVERS } from './drivers.ts';
import { machineWith } from './support.ts';

const TOOLBOX = join(ROOT, 'test/support/toolbox.mjs');

export interface Start {
  /** Edits the command line by which the agent's driver starts it. */
  args?: (args: string[]) => string[];
  env?: Record<string, string>;
  cwd?: string;
}

export const toolsIn = (text: string) => [...new Set(text.match(/peek_[a-z]+/g))].sort();

/** One real agent, and servers that note which of their tools are called. */
export async function agentWithTools(id: string, version = findAgent(id).version!) {
  const driver = DRIVERS[id]!;
  const machine = await machineWith(id, version);
  onTestFinished(machine.remove);
  await driver.prepare?.(machine);
  const install = (...args: string[]) => machine.mcpInstall(args, { reject: true });
  const servers: string[] = [];

  /** The driver's call of `never` on the server `far`, with other names in their places. */
  function callOf(call: string) {
    const [server, tool] = call.split(' ') as [string, string];
    const text = `CALL ${driver.tool ?? OTHER_NAMES[id]} ${JSON.stringify(driver.input ?? {})}`;
    return text.replace('far', server).replace('never', tool);
  }

  return {
    ...machine,
    install,
    merge: (file: string, settings: object) =>
      machine.write(file, JSON.stringify({ ...machine.readJson(file), ...settings }, null, 2)),
    async register(name: string, tools: string, ...flags: string[]) {
      servers.push(name);
      machine.write(`${name}.tools`, tools);
      const command = ['--', 'node', TOOLBOX, machine.at(name)];
      await install('register', '-a', id, '--no-verify', '--name', name, ...flags, ...command);
    },
    /** Has the model try each `SERVER TOOL` in turn, offered or not. */
    async tryCalls(calls: string[], { args = (it) => it, env, cwd = '.' }: Start = {}) {
      for (const file of ['model.log.offered', ...servers.map((name) => `${name}.calls`)]) {
        machine.write(file, '');
      }
      const run: typeof machine.network.run = (file, given = [], options) =>
        machine.network.run(file, args(given), {
          ...options,
          env: { ...options?.env, ...env },
          cwd: machine.at(cwd),
          timeout: 600_000,
        });
      const { stdout, stderr } = await driver.start({
        ...machine,
        network: { ...machine.network, run },
        version,
        variables: {},
        prompt: calls.map(callOf).join(' '),
        launch: (file, given, env) => run(file, given, { env }),
        connected: async () => {},
      });
      const calledOn = (name: string) =>
        (machine.read(`${name}.calls`).match(/.+/g) ?? []).map((tool) => `${name} ${tool}`);
      return {
        output: stdout + stderr,
        offered: toolsIn(machine.read('model.log.offered')),
        called: servers.flatMap(calledOn),
      };
    },
  };
}

/** For the drivers that call no tool by themselves. */
const OTHER_NAMES: Record<string, string> = { crush: 'mcp_far_never', continue: 'never' };
