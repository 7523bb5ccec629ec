import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { devNull } from 'node:os';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import { ENTRY, HTTP_ARGS, type Launched, type LaunchOptions, temporaryData } from './launch.ts';

export interface Listening {
  url: string;
  key: string;
  stderr(): string;
  stop(): Promise<void>;
}

/** Starts the built server on a free port, with a key of its own and without your `.env`. */
export async function listen({ env, args = [] }: LaunchOptions = {}): Promise<Listening> {
  const key = env?.MCP_API_KEY ?? randomBytes(32).toString('hex');
  const { MCP_DATA_DIR, remove } = temporaryData();
  const own = { MCP_ENV_FILE: devNull, MCP_API_KEY: key, PORT: '0', MCP_DATA_DIR };
  // A test of a tool is not about these two. Set them in `env` to test them.
  const unrestricted = { MCP_API_KEY_SCOPES: '*', MCP_RATE_LIMIT: '0' };
  const child = spawn(process.execPath, [ENTRY, ...args, ...HTTP_ARGS], {
    env: { ...getDefaultEnvironment(), ...own, ...unrestricted, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const closed = once(child, 'close').finally(remove);
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    stderr += text;
  });

  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on('data', function findUrl() {
      const url = /"event":"listening","url":"(.+?)"/.exec(stderr)?.[1];
      if (!url) return;
      child.stderr.off('data', findUrl);
      resolve(url);
    });
    closed.then(([code]) => reject(new Error(`The server exited with ${code}.\n${stderr}`)));
  });

  async function stop(): Promise<void> {
    child.kill();
    await closed;
  }
  return { url, key, stderr: () => stderr, stop };
}

export async function launch(options: LaunchOptions): Promise<Launched> {
  const { url, key, stderr, stop } = await listen(options);
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit });
  return { transport, stderr, stop };
}

/** Sends one message as plain HTTP, to see the status and headers that a client would hide. */
export function post(
  url: string,
  headers: Record<string, string> = {},
  message: object = { method: 'ping' },
): Promise<Response> {
  return fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, ...message }),
  });
}
