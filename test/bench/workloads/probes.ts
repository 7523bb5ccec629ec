import { ourProject } from '../servers.ts';
import { times, type Workload, writeClaudeServers } from './trial.ts';

export const PROBES: Workload[] = [
  {
    title: '`doctor` on N servers that each take 1 s to start',
    sizes: [5, 50],
    async setUp(sandbox, count) {
      const { entry } = await ourProject(sandbox, 'raw');
      writeClaudeServers(sandbox, count, (index) => ({
        command: 'sh',
        args: ['-c', 'sleep 1; exec node "$0"', entry, `${index}`],
        timeout: 60_000,
      }));
      return {
        command: ['mcp-install', 'doctor'],
        isRight: ({ servers }) =>
          servers.filter(({ status }: any) => status === 'connected').length === count,
      };
    },
  },
  {
    title: '`check` a server with N tools',
    sizes: [100, 1000],
    async setUp(sandbox, count) {
      const { entry } = await ourProject(sandbox, 'raw', count);
      return {
        command: ['mcp-install', 'check', entry],
        isRight: (report) => JSON.stringify(report).includes(`calculator_${count - 1}`),
      };
    },
  },
  {
    title: '`tools --deny` on a server with N tools, in 5 agents',
    sizes: [100, 1000],
    async setUp(sandbox, count) {
      const { entry } = await ourProject(sandbox, 'raw', count);
      const agents = ['-a', 'claude-code,codex,cursor,vscode,gemini'];
      const register = ['register', '--name', 'demo', ...agents, '--', 'node', entry];
      await sandbox.mcpInstall(register, { reject: true });
      const deny = times(count / 2, (index) => `calculator_${index + 1}`);
      return {
        prepare: () => sandbox.mcpInstall(['tools', 'demo', '--reset'], { reject: true }),
        command: ['mcp-install', 'tools', 'demo', '--deny', deny.join()],
        library: ({ tools }, options) => tools({ ...options, name: 'demo', deny }),
        isRight: ({ agents }) =>
          agents.filter(({ hidden }: any) => hidden.length === deny.length).length === 5,
        rounds: 1,
      };
    },
  },
];
