import { equal, ok } from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { openLoopback } from '../e2e/support/loopback.ts';
import { realServers } from '../e2e/support/real-servers.ts';
import { createSandbox, ROOT, type Sandbox } from '../support/sandbox.ts';
import {
  type Installed,
  inTurns,
  median,
  printTable,
  ratio,
  type Twelve,
  treeCpuMs,
  treeMegabytes,
} from './measure.ts';

const CALLS = 3000;
const MULTIPLY = {
  name: 'calculator',
  arguments: { operation: 'multiply', operand1: 7, operand2: 8 },
};

/** With the capabilities that agents declare. */
const OPENING = {
  protocolVersion: '2025-11-25',
  capabilities: { roots: {}, elicitation: {} },
  clientInfo: { name: 'bench', version: '1' },
};

const lineOf = (message: object) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;

function entryOf(sandbox: Sandbox, name: string): string[] {
  const { command, args } = sandbox.readJson('~/.claude.json').mcpServers[name];
  return [command, ...args];
}

/** Registers each server's npx or uvx command with --lazy. The first time, this takes the registries. */
export async function installTwelve(): Promise<Twelve> {
  const { path, env, lines } = await realServers();
  const sandbox = createSandbox({ path });
  Object.assign(sandbox.env, env);
  const network = await openLoopback(sandbox);
  const register = [join(ROOT, 'dist/mcp-install.cjs'), 'register', '--lazy', '-a', 'claude-code'];
  for (const [name, line] of Object.entries(lines)) {
    await network.run('node', [...register, '--name', name, '--', ...line], { reject: true });
  }
  await network.close();
  const lazy = Object.keys(lines).map((name) => entryOf(sandbox, name));
  return {
    cwd: sandbox.cwd,
    env: sandbox.env,
    root: sandbox.root,
    runners: Object.values(lines),
    lazy,
  };
}

/** Gets as far as the tool list. */
async function connect({ cwd, env }: Pick<Sandbox, 'cwd' | 'env'>, [command, ...args]: string[]) {
  const child = spawn(command!, args, {
    cwd,
    env,
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
  });
  const closed = once(child, 'close');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (message: object) => child.stdin.write(lineOf(message));
  let id = 0;
  async function request(method: string, params: object = {}) {
    send({ id: ++id, method, params });
    while (true) {
      const { value } = await lines.next();
      ok(value, `${args.join(' ')} ended`);
      const message = JSON.parse(value);
      if (!message.method) return message.result;
      if (message.method === 'roots/list') send({ id: message.id, result: { roots: [] } });
    }
  }
  await request('initialize', OPENING);
  send({ method: 'notifications/initialized' });
  const { tools } = await request('tools/list');
  return {
    pid: child.pid!,
    tools: tools.length as number,
    request,
    close() {
      process.kill(-child.pid!, 'SIGTERM');
      return closed;
    },
  };
}

async function startTogether(twelve: Twelve, lines: string[][]) {
  const start = performance.now();
  const clients = await Promise.all(lines.map((line) => connect(twelve, line)));
  const ms = performance.now() - start;
  const total = (read: (client: (typeof clients)[number]) => number) =>
    clients.reduce((sum, client) => sum + read(client), 0);
  const figures = {
    'to the last tool list, ms': ms,
    'CPU, ms': total(({ pid }) => treeCpuMs(pid)),
    'memory (RSS), MB': total(({ pid }) => treeMegabytes(pid)),
    'memory (PSS), MB': total(({ pid }) => treeMegabytes(pid, 'Pss')),
    tools: total(({ tools }) => tools),
  };
  await Promise.all(clients.map(({ close }) => close()));
  return figures;
}

async function benchTwelve(twelve: Twelve) {
  // A server whose lists depend on the client runs once for each new one.
  const first = await startTogether(twelve, twelve.lazy);
  const [runners, lazy]: (typeof first)[][] = [[], []];
  for (let round = 0; round < 3; round++) {
    runners!.push(await startTogether(twelve, twelve.runners));
    lazy!.push(await startTogether(twelve, twelve.lazy));
  }
  equal(lazy![0]!.tools, runners![0]!.tools);
  const rows = (Object.keys(first) as (keyof typeof first)[]).map((figure) => {
    const [theirs, ours] = [runners!, lazy!].map((all) => median(all.map((it) => it[figure])));
    const share = `${((100 * ours!) / theirs!).toFixed(1)}%`;
    return {
      figure,
      'npx and uvx': theirs!,
      '--lazy': ours!,
      share,
      "--lazy, a client's first session": first[figure],
    };
  });
  printTable('Twelve real servers, started together', rows);
}

/** Each is timed to its first line. `cat` stands for a server that takes no time to start. */
async function benchStart(twelve: Twelve) {
  const sandbox = createSandbox();
  const [node = ''] = twelve.lazy[0]!;
  const options = { plain: ['--env-file', sandbox.write('.env', 'MODE=fast')], logged: ['--log'] };
  for (const [name, flags] of Object.entries(options)) {
    const register = ['register', '--name', name, '--no-verify', ...flags, '--', '/bin/cat'];
    await sandbox.mcpInstall(register, { reject: true });
  }
  const contenders = {
    'an empty Node': [node, sandbox.write('empty.cjs', "require('fs').writeSync(1, '\\n')")],
    'the launcher, answering for a server': twelve.lazy[0]!,
    'the launcher, starting cat': entryOf(sandbox, 'plain'),
    'the same with --log': entryOf(sandbox, 'logged'),
  };
  const ms = await inTurns(contenders, 41, async ([command, ...args]) => {
    const start = performance.now();
    const child = spawn(command!, args, { env: sandbox.env });
    const closed = once(child, 'close');
    child.stdin
      .on('error', () => {})
      .write(lineOf({ id: 1, method: 'initialize', params: OPENING }));
    await once(child.stdout, 'data');
    const taken = performance.now() - start;
    child.stdin.end();
    await closed;
    return taken;
  });
  sandbox.remove();
  const rows = Object.entries(ms).map(([program, taken]) => ({
    program,
    ms: taken.toFixed(1),
    cost: ratio(taken / ms['an empty Node']),
  }));
  printTable("The launcher's start", rows);
}

async function benchCalls(peers: string) {
  const sandbox = createSandbox();
  const direct = [process.execPath, join(peers, 'floor.mjs')];
  const contenders: Record<string, string[]> = { direct };
  for (const flags of [['--lazy'], ['--log'], ['--lazy', '--log-payloads']]) {
    const name = flags.join('').replaceAll('-', '');
    const register = ['register', '--name', name, '--no-verify', ...flags, '--', ...direct];
    await sandbox.mcpInstall(register, { reject: true });
    contenders[flags.join(' ')] = entryOf(sandbox, name);
  }
  // The mean, so that writing the log counts.
  const cpu = new Map(Object.values(contenders).map((line) => [line, [] as number[]]));
  const microseconds = await inTurns(contenders, 5, async (line) => {
    const client = await connect(sandbox, line);
    const multiply = async () =>
      equal((await client.request('tools/call', MULTIPLY)).structuredContent.result, 56);
    // The first one starts the server.
    await multiply();
    const [cpuBefore, start] = [treeCpuMs(client.pid), performance.now()];
    for (let call = 0; call < CALLS; call++) await multiply();
    const taken = performance.now() - start;
    cpu.get(line)!.push(((treeCpuMs(client.pid) - cpuBefore) / CALLS) * 1000);
    await client.close();
    return (taken / CALLS) * 1000;
  });
  sandbox.remove();
  const rows = Object.entries(microseconds).map(([entry, taken]) => ({
    entry,
    'a call, µs': taken,
    'added, µs': taken - microseconds.direct!,
    'added CPU, µs': median(cpu.get(contenders[entry]!)!) - median(cpu.get(direct)!),
  }));
  printTable('One call after another', rows);
}

export async function benchLauncher({ twelve, peers }: Installed) {
  await benchTwelve(twelve!);
  await benchStart(twelve!);
  await benchCalls(peers);
}
