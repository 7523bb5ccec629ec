import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createSandbox } from '../support/sandbox.ts';
import { type Installed, inTurns, median, printTable, ratio } from './measure.ts';
import { connectStdio } from './stdio.ts';

const WARM_UP_CALLS = 2000;
const CALLS = 5000;
const ROUNDS = 3;
const TICKS_A_SECOND = Number(execFileSync('getconf', ['CLK_TCK']));

function cpuSeconds(pid: number) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .split(') ')[1]!
    .split(' ')
    .slice(11, 13);
  return (Number(user) + Number(system)) / TICKS_A_SECOND;
}

/** The launcher's bridge and mcp-remote, each before a server that does as little as it can. */
export async function benchBridge({ peers }: Installed) {
  const rows = [];
  for (const replies of ['JSON', 'events']) {
    const sandbox = createSandbox();
    const server = spawn(process.execPath, [join(peers, 'remote.mjs'), replies], {
      env: sandbox.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const [url] = await once(createInterface(server.stdout), 'line');
    await sandbox.mcpInstall(['register', url, '--name', 'far', '-a', 'claude-desktop'], {
      reject: true,
    });
    const bridges: Record<'ours' | 'mcp-remote', string[]> = {
      ours: sandbox.readJson('~/.config/Claude/claude_desktop_config.json').mcpServers.far.args,
      'mcp-remote': [
        join(peers, 'node_modules/mcp-remote/dist/proxy.js'),
        url,
        '--transport',
        'http-only',
        '--silent',
      ],
    };

    const samples = new Map<string[], Record<string, number>[]>(
      Object.values(bridges).map((it) => [it, []]),
    );
    const calls = await inTurns(bridges, ROUNDS, async (bridge) => {
      const spawned = performance.now();
      const client = await connectStdio(sandbox, bridge[0]!, bridge.slice(1));
      const startMs = performance.now() - spawned;
      await client.multiply(WARM_UP_CALLS);
      const [start, cpu] = [performance.now(), cpuSeconds(client.pid)];
      await client.multiply(CALLS);
      const seconds = (performance.now() - start) / 1000;
      const cpuMicroseconds = ((cpuSeconds(client.pid) - cpu) / CALLS) * 1e6;
      samples.get(bridge)!.push({ startMs, cpuMicroseconds, megabytes: client.megabytes() });
      await client.close();
      return CALLS / seconds;
    });
    server.kill();
    sandbox.remove();

    rows.push({
      work: `calls a second, replies as ${replies}`,
      ...calls,
      lead: ratio(calls.ours / calls['mcp-remote']),
    });
    const costs = {
      cpuMicroseconds: 'CPU for a call, µs',
      megabytes: 'memory then, MB',
      startMs: 'spawn to tool list, ms',
    };
    for (const [field, work] of Object.entries(costs)) {
      const [ours, theirs] = [...samples.values()].map((all) =>
        median(all.map((it) => it[field]!)),
      );
      rows.push({ work, ours: ours!, 'mcp-remote': theirs!, lead: ratio(theirs! / ours!) });
    }
  }
  printTable('A URL bridged to stdio, 64 calls in flight', rows);
}
