import { equal } from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MULTIPLY, readAnswer } from '../support/http-server.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';
import { type Installed, inTurns, printTable, ratio } from './measure.ts';
import { connectStdio } from './stdio.ts';

const KEY = 'a-key-for-the-benchmark-and-nothing-else';
const CONNECTIONS = 32;
const WARM_UP_CALLS = 300;
const CALLS = 2000;

interface Client {
  pid: number;
  multiply(count: number): Promise<unknown>;
  close(): Promise<unknown>;
}

/** User and system time of all of a process's threads, which Linux counts in hundredths. */
function cpuSeconds(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** Both servers listen on port 3202, in the benchmark's own network. */
async function connectHttp(sandbox: Sandbox, python: string, args: string[]): Promise<Client> {
  // The rate limit counts every call, and is too high to refuse one.
  const env = { ...sandbox.env, MCP_API_KEY: KEY, MCP_RATE_LIMIT: '1000000' };
  const server = spawn(python, [...args, '--http'], { env, stdio: 'ignore' });
  const agent = new Agent({ keepAlive: true });
  const headers = {
    ...MULTIPLY.headers,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    authorization: `Bearer ${KEY}`,
  };
  async function multiply() {
    const sent = request('http://127.0.0.1:3202/mcp', { method: 'POST', agent, headers });
    const [response] = await once(sent.end(JSON.stringify(MULTIPLY.body)), 'response');
    equal((await readAnswer(response)).json.result.structuredContent.result, 56);
  }
  const isRefused = (error: any) => error.code === 'ECONNREFUSED' || Promise.reject(error);
  while (server.exitCode === null && (await multiply().catch(isRefused))) await sleep(100);

  return {
    pid: server.pid!,
    multiply(count) {
      let left = count;
      const connection = async () => {
        while (left-- > 0) await multiply();
      };
      return Promise.all(Array.from({ length: CONNECTIONS }, connection));
    },
    close() {
      server.kill('SIGKILL');
      return once(server, 'close');
    },
  };
}

export async function benchPython({ peers, pythonProject }: Installed) {
  const sandbox = createSandbox();
  const python = join(pythonProject, '.venv/bin/python');
  const tools = join(pythonProject, 'src/shop_mcp/tools');
  rmSync(join(tools, 'orders_calc_refund.py'), { force: true });
  const peer = readFileSync(join(peers, 'sdk.py'), 'utf8');
  const transports = {
    stdio: ([entry, ...args]: string[]) => connectStdio(sandbox, entry!, args, python),
    HTTP: (args: string[]) => connectHttp(sandbox, python, args),
  };

  const rows = [];
  for (const kind of ['def', 'async def']) {
    const source = peer.replace('def calculator', `${kind} calculator`);
    const ours = source.replace(/^server = .*/m, 'from ..server import server');
    writeFileSync(join(tools, 'calculator.py'), ours);
    const servers = { python: ['-m', 'shop_mcp'], SDK: [sandbox.write('peer.py', source)] };
    for (const [transport, connect] of Object.entries(transports)) {
      const calls = await inTurns(servers, 3, async (args) => {
        const client = await connect(args);
        await client.multiply(WARM_UP_CALLS);
        const before = cpuSeconds(client.pid);
        await client.multiply(CALLS);
        const spent = cpuSeconds(client.pid) - before;
        await client.close();
        return CALLS / spent;
      });
      rows.push({ tool: kind, transport, ...calls, ratio: ratio(calls.python / calls.SDK) });
    }
  }
  sandbox.remove();
  printTable('Python, calls per second of CPU time', rows);
}
