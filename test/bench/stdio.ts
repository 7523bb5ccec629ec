import { equal } from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';
import { type Installed, inTurns, printTable, ratio } from './measure.ts';
import { ourProject } from './servers.ts';

const IN_FLIGHT = 64;
const WARM_UP_CALLS = 20_000;
const CALLS = 150_000;

/** A handshake-era client that does as little as it can, so that the server is what is timed. */
export async function connectStdio(
  { cwd, env }: Pick<Sandbox, 'cwd' | 'env'>,
  entry: string,
  args: string[] = [],
  program = process.execPath,
  firstTool = 'calculator',
) {
  const child = spawn(program, [entry, ...args], {
    cwd,
    env,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  let onLines = (_lines: string[]) => {};
  let rest = '';
  child.stdout.setEncoding('latin1').on('data', (chunk: string) => {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    if (lines.length > 0) onLines(lines);
  });
  let id = 0;
  const line = (method: string, params: string) =>
    `{"jsonrpc":"2.0","id":${++id},"method":"${method}","params":${params}}\n`;
  const nextMessage = () =>
    new Promise<any>((resolve) => {
      onLines = ([message]) => resolve(JSON.parse(message!));
    });
  const request = async (method: string, params: object = {}) => {
    child.stdin.write(line(method, JSON.stringify(params)));
    return (await nextMessage()).result;
  };

  await request('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'bench', version: '1' },
  });
  child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  const { tools } = await request('tools/list');
  if (firstTool) equal(tools[0].name, firstTool);

  return {
    pid: child.pid!,
    tools,
    request,
    nextMessage,
    megabytes: () =>
      Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))![1]) / 1024,
    multiply: (count: number) =>
      new Promise<void>((resolve) => {
        const params =
          '{"name":"calculator","arguments":{"operation":"multiply","operand1":7,"operand2":8}}';
        let [unsent, unanswered] = [count, count];
        const send = (wanted: number) => {
          let batch = '';
          for (let left = wanted; left > 0 && unsent > 0; left--, unsent--)
            batch += line('tools/call', params);
          if (batch) child.stdin.write(batch);
        };
        onLines = (replies) => {
          for (const reply of replies) if (!reply.includes('"result":56}')) throw new Error(reply);
          unanswered -= replies.length;
          if (unanswered === 0) resolve();
          else send(replies.length);
        };
        send(IN_FLIGHT);
      }),
    async close() {
      child.kill();
      await once(child, 'close');
    },
  };
}

export async function benchStdio({ peers }: Installed) {
  const sandbox = createSandbox();
  const servers = {
    raw: (await ourProject(sandbox, 'raw')).entry,
    sdk: (await ourProject(sandbox, 'sdk')).entry,
    tmcp: join(peers, 'tmcp.mjs'),
    'SDK as documented': join(peers, 'sdk.mjs'),
    floor: join(peers, 'floor.mjs'),
  };
  type Client = Awaited<ReturnType<typeof connectStdio>>;
  const measure = (
    rounds: number,
    read: (client: Client, startMs: number) => number | Promise<number>,
  ) =>
    inTurns(servers, rounds, async (entry) => {
      const start = performance.now();
      const client = await connectStdio(sandbox, entry);
      const value = await read(client, performance.now() - start);
      await client.close();
      return value;
    });

  const ms = await measure(31, (_, startMs) => startMs);
  const megabytes = await measure(3, (client) => client.megabytes());
  const calls = await measure(5, async (client) => {
    await client.multiply(WARM_UP_CALLS);
    const start = performance.now();
    await client.multiply(CALLS);
    return (CALLS / (performance.now() - start)) * 1000;
  });
  sandbox.remove();

  const documented = 'SDK as documented';
  const ratios = (speed: (name: keyof typeof servers) => number) => ({
    'raw to tmcp': ratio(speed('raw') / speed('tmcp')),
    'raw to SDK': ratio(speed('raw') / speed(documented)),
    'sdk to SDK': ratio(speed('sdk') / speed(documented)),
  });
  printTable('Servers on stdio', [
    { work: 'spawn to tool list, ms', ...ms, ...ratios((name) => 1 / ms[name]) },
    { work: 'memory then, MB', ...megabytes },
    { work: `calls a second, ${IN_FLIGHT} in flight`, ...calls, ...ratios((name) => calls[name]) },
  ]);
}
