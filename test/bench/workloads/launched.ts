import { appendEvents } from '../../../src/launcher/log-file.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { builtLibrary, type Trial, times, type Workload } from './trial.ts';

const AGENTS = ['claude-code', 'codex', 'cursor'];

/** Each has a secret of its own, which puts it behind the launcher. `cat` takes no time to start. */
async function registerWithSecrets({ host }: Sandbox, count: number) {
  const { register, setSecret } = await builtLibrary();
  for (const index of times(count, Number)) {
    await setSecret({ host, key: `TOKEN_${index}`, value: `value-${index}`, store: 'file' });
    const env = { API_TOKEN: `\${secret:TOKEN_${index}}` };
    await register({
      host,
      name: `server-${index}`,
      agents: AGENTS,
      verify: false,
      env,
      command: ['/bin/cat'],
    });
  }
}

const withSecrets = (
  title: string,
  trial: (sandbox: Sandbox, count: number) => Trial,
): Workload => ({
  title,
  sizes: [20, 200],
  async setUp(sandbox, count) {
    await registerWithSecrets(sandbox, count);
    return trial(sandbox, count);
  },
});

export const LAUNCHED: Workload[] = [
  withSecrets('`secret list`, N secrets in use', (_, count) => ({
    command: ['mcp-install', 'secret', 'list'],
    library: async ({ listSecrets }, options) => ({ secrets: await listSecrets(options) }),
    isRight: ({ secrets }) =>
      secrets.filter(({ usedBy }: any) => usedBy.length > 0).length === count,
  })),
  withSecrets('`list` N launcher entries in each of 3 agents', (_, count) => ({
    command: ['mcp-install', 'list'],
    library: ({ list }, options) => list(options),
    isRight: ({ servers }) => servers.length === count * AGENTS.length,
  })),
  withSecrets('The launcher among N installations, start to end', (sandbox) => {
    const { command, args } = sandbox.readJson('~/.claude.json').mcpServers['server-0'];
    const input = '{"jsonrpc":"2.0","method":"notifications/initialized"}';
    return {
      served: () => sandbox.run(command, args, { input: `${input}\n` }),
      isRight: ({ stdout }) => stdout === input,
    };
  }),
  {
    title: '`logs` of N events, of which 14,000 fill a log',
    sizes: [1400, 14_000],
    setUp({ host }, count) {
      const event = {
        event: 'request',
        method: 'tools/call',
        target: 'find',
        durationMs: 3,
        outcome: 'ok',
      } as const;
      for (const batch of times(count / 100, Number)) {
        const time = new Date(batch * 1000).toISOString();
        appendEvents(
          'demo',
          times(100, () => ({ ...event, time, agent: 'codex', pid: 1 })),
          host,
        );
      }
      return {
        command: ['mcp-install', 'logs', 'demo', '--lines', 'all'],
        library: async ({ logs }, options) => ({
          events: await logs({ ...options, name: 'demo' }),
        }),
        isRight: ({ events }) => events.length === count,
      };
    },
  },
];
