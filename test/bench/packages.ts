import { createSandbox, type Sandbox } from '../support/sandbox.ts';
import { type Installed, inTurns, median, printTable, ratio, treeMegabytes } from './measure.ts';
import { connectStdio } from './stdio.ts';

const SERVERS = { memory: [], filesystem: ['/usr/share/doc'] };
const FIRST_TOOLS: Record<string, string> = { memory: 'create_entities', filesystem: 'read_file' };
const VERSION = '2026.8.31';

export type InstalledPackages = Pick<Sandbox, 'cwd' | 'env' | 'root'> & {
  /** By server, the command line of each contender. */
  lines: Record<string, Record<'ours' | 'npx', string[]>>;
};

/** Registers each server, and warms npx's cache for it. This takes the registry. */
export async function installPackages(): Promise<InstalledPackages> {
  const sandbox = createSandbox({ installs: true });
  const lines: InstalledPackages['lines'] = {};
  for (const [name, args] of Object.entries(SERVERS)) {
    const spec = `@modelcontextprotocol/server-${name}@${VERSION}`;
    const register = ['register', `npm:${spec}`, '--name', name, '-a', 'cursor', '--', ...args];
    await sandbox.mcpInstall(register, { reject: true });
    const entry = sandbox.readJson('~/.cursor/mcp.json').mcpServers[name];
    await sandbox.run('npx', ['-y', spec, ...args], { reject: true });
    // The sandbox prefers npm's cache, so no request to the registry counts against npx.
    lines[name] = { ours: [entry.command, ...entry.args], npx: ['npx', '-y', spec, ...args] };
  }
  return { cwd: sandbox.cwd, env: sandbox.env, root: sandbox.root, lines };
}

export async function benchPackages({ packages }: Installed) {
  const rows = [];
  for (const [server, lines] of Object.entries(packages!.lines)) {
    const memory = new Map(Object.values(lines).map((line) => [line, [] as number[]]));
    const ms = await inTurns(lines, 15, async (line) => {
      const [program, entry, ...args] = line;
      const start = performance.now();
      const client = await connectStdio(packages!, entry!, args, program, FIRST_TOOLS[server]);
      const taken = performance.now() - start;
      memory.get(line)!.push(treeMegabytes(client.pid));
      await client.close();
      return taken;
    });
    const [ours, npx] = [lines.ours, lines.npx].map((line) => median(memory.get(line)!));
    rows.push({
      server,
      'installed, ms': ms.ours,
      'npx -y, ms': ms.npx,
      speed: ratio(ms.npx / ms.ours),
      'installed, MB': ours!,
      'npx -y, MB': npx!,
      memory: ratio(ours! / npx!),
    });
  }
  printTable('Published servers, spawn to tool list', rows);
}
