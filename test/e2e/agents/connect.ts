import { claude, type Machine } from './support.ts';

type Env = Record<string, string>;

/** Makes each agent connect to its servers, with no login. */
export const CONNECT: Record<string, (machine: Machine, env: Env, cwd: string) => Promise<any>> = {
  'claude-code': (machine, env, cwd) => claude(machine, ['-p', 'hello'], { env, cwd }),

  async codex({ network }, env, cwd) {
    const server = network.run('codex', ['app-server'], { env, cwd, stdin: 'pipe' });
    const send = (message: object) => server.stdin.write(`${JSON.stringify(message)}\n`);
    send({ id: 1, method: 'initialize', params: { clientInfo: { name: 'test', version: '1' } } });
    send({ method: 'initialized' });
    // Only a thread loads the project's servers.
    send({ id: 2, method: 'thread/start', params: { cwd } });
    for await (const line of server) {
      const { id, result } = JSON.parse(line);
      const params = { threadId: result?.thread?.id };
      if (id === 2) send({ id: 3, method: 'mcpServerStatus/list', params });
      if (id === 3) server.stdin.end();
    }
    return server;
  },

  gemini: ({ network }, env, cwd) =>
    network.run('gemini', ['mcp', 'list'], {
      cwd,
      env: { GEMINI_CLI_TRUST_WORKSPACE: 'true', ...env },
    }),

  // Not `mcp list`, which also starts the servers that are switched off.
  qwen: ({ network, model }, env, cwd) =>
    network.run('qwen', ['--auth-type', 'openai', '-p', 'hello'], {
      cwd,
      env: {
        ...env,
        OPENAI_BASE_URL: `${model}/v1`,
        OPENAI_API_KEY: 'dummy',
        OPENAI_MODEL: 'stand-in',
      },
    }),

  opencode: ({ network }, env, cwd) => network.run('opencode', ['mcp', 'list'], { cwd, env }),

  copilot: ({ network, model }, env, cwd) =>
    network.run('copilot', ['-p', 'hello', '--allow-all-tools'], {
      cwd,
      env: {
        ...env,
        COPILOT_OFFLINE: 'true',
        COPILOT_PROVIDER_BASE_URL: `${model}/v1`,
        COPILOT_MODEL: 'stand-in',
      },
    }),
};
