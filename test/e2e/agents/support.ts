import { join } from 'node:path';
import { findAgent } from '../../../src/agents/registry.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { openLoopback } from '../support/loopback.ts';
import { packed } from '../support/packed.ts';
import { PROGRAMS } from './programs.ts';

export const WITNESS = join(import.meta.dirname, 'witness.mjs');

export const AWKWARD = ['two words', 'say "hi"', "it's", 'C:\\a\\b', 'naïve', '--flag=a=b'];

export type Machine = Awaited<ReturnType<typeof machineWith>>;

/** A throwaway home with our tarball, one real agent at the version on its record, and a model. */
export async function machineWith(id: string, version = findAgent(id).version!) {
  const path = await PROGRAMS[id]!(version);
  // Only our own commands install anything, so only they get the package managers' settings.
  const sandbox = createSandbox(packed({ path }));
  const network = await openLoopback(sandbox);
  const model = await network.start('node', [
    join(import.meta.dirname, 'model.mjs'),
    sandbox.at('model.log'),
  ]);
  return {
    ...sandbox,
    network,
    model,
    async remove() {
      await network.close();
      sandbox.remove();
    },
  };
}

/** Runs Claude Code against the stand-in model. */
export function claude(
  machine: Machine,
  args: string[],
  { cwd = '.', env = {}, input = undefined as string | undefined } = {},
) {
  return machine.network.run('claude', args, {
    cwd: machine.at(cwd),
    input,
    env: {
      ANTHROPIC_BASE_URL: machine.model,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      // Without these two, the first request to the model lacks the tools.
      ENABLE_TOOL_SEARCH: 'false',
      MCP_CONNECTION_NONBLOCKING: 'false',
      ...env,
    },
  });
}

/** What the model is told when it has Claude Code call a tool. */
export async function modelSees(machine: Machine, tool: string, input: object, options = {}) {
  const prompt = `CALL mcp__${tool} ${JSON.stringify(input)}`;
  const args = ['-p', prompt, '--allowedTools', `mcp__${tool}`];
  return (await claude(machine, args, options)).stdout;
}

/** Answers the questions that Claude Code asks on its first start in a folder. */
export function trustInClaude(machine: Machine, folder = '.') {
  const config = machine.exists('~/.claude.json') ? machine.readJson('~/.claude.json') : {};
  const key = machine.at(folder);
  config.projects ??= {};
  config.projects[key] = { ...config.projects[key], hasTrustDialogAccepted: true };
  machine.write('~/.claude.json', JSON.stringify(config, null, 2));
  machine.write('~/.claude/settings.json', '{"enableAllProjectMcpServers": true}');
}
