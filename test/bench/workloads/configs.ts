import { rmSync } from 'node:fs';
import { AGENTS } from '../../../src/agents/registry.ts';
import { serverSource } from '../../support/one-tool.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { type Trial, times, type Workload, writeClaudeServers } from './trial.ts';

const EVERY_AGENT = ['-a', AGENTS.map(({ id }) => id).join()];

function syncEverywhere(sandbox: Sandbox, count: number): Trial {
  return {
    prepare() {
      rmSync(sandbox.home, { recursive: true });
      writeClaudeServers(sandbox, count, (index) => ({
        command: 'notes-mcp',
        args: ['--shelf', `${index}`],
        env: { LOG_LEVEL: 'info' },
      }));
    },
    command: ['mcp-install', 'sync', '--from', 'claude-code', ...EVERY_AGENT],
    isRight: ({ results }) =>
      results.filter(({ action }: any) => action === 'added').length ===
      count * (AGENTS.length - 1),
  };
}

function registerInto(
  agent: string,
  file: string,
  head: string,
  entry: (index: number) => string,
): Workload['setUp'] {
  return (sandbox, count) => ({
    prepare: () => sandbox.write(file, head + times(count, entry).join('\n')),
    command: [
      'mcp-install',
      'register',
      '--name',
      'demo',
      '-a',
      agent,
      '--no-verify',
      '--',
      'demo-mcp',
    ],
    library: ({ register }, options) =>
      register({ ...options, name: 'demo', agents: [agent], verify: false, command: ['demo-mcp'] }),
    isRight: ({ results }) => results[0].action === 'added',
  });
}

function settingUp(sandbox: Sandbox, count: number): Trial {
  const agents = ['claude-code', 'codex', 'cursor', 'vscode', 'gemini'];
  const entry = (index: number) => ({ command: 'node', args: ['-e', serverSource(), `${index}`] });
  const mcpServers = Object.fromEntries(times(count, (index) => [`server-${index}`, entry(index)]));
  return {
    async prepare() {
      for (const folder of [sandbox.home, sandbox.cwd]) rmSync(folder, { recursive: true });
      sandbox.write('~/.claude.json', '{}');
      sandbox.write('.mcp.json', JSON.stringify({ mcpServers }, null, 2));
      await sandbox.run('git', ['init'], { reject: true });
    },
    command: ['mcp-install', 'setup', '--trust', '-a', agents.join()],
    library: ({ setup }, options) => setup({ ...options, trust: true, agents }),
    isRight: ({ servers }) => servers.filter(({ verified }: any) => verified).length === count,
    rounds: 1,
  };
}

export const CONFIGS: Workload[] = [
  {
    title: `\`sync\` N servers to ${AGENTS.length - 1} other agents`,
    sizes: [50, 500],
    setUp: syncEverywhere,
  },
  {
    title: `\`list\` N servers in each of ${AGENTS.length} agents`,
    sizes: [50, 500],
    async setUp(sandbox, count) {
      const { prepare, command } = syncEverywhere(sandbox, count);
      prepare!();
      await sandbox.mcpInstall(command!.slice(1), { reject: true });
      return {
        command: ['mcp-install', 'list'],
        library: ({ list }, options) => list(options),
        isRight: ({ servers }) => servers.length === count * AGENTS.length,
      };
    },
  },
  {
    title: '`register` into TOML with N servers',
    sizes: [500, 5000],
    setUp: registerInto(
      'codex',
      '~/.codex/config.toml',
      '',
      (index) =>
        `[mcp_servers.s${index}]\ncommand = "notes-mcp" # mine\nargs = ["--shelf", "${index}"]\n`,
    ),
  },
  {
    title: '`register` into YAML with N servers',
    sizes: [500, 5000],
    setUp: registerInto(
      'goose',
      '~/.config/goose/config.yaml',
      'extensions:\n',
      (index) =>
        `  s${index}:\n    type: stdio\n    cmd: notes-mcp # mine\n    args: [--shelf, "${index}"]\n`,
    ),
  },
  { title: '`setup` N servers in 5 agents, each started', sizes: [5, 50], setUp: settingUp },
];
