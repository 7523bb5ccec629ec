import { join } from 'node:path';
import { projectAt } from '../../support/projects.ts';
import type { Sandbox } from '../../support/sandbox.ts';

/** Runs `upgrade` below the root of the project `shop`. */
export async function upgrade(sandbox: Sandbox, ...args: string[]) {
  const cwd = sandbox.at('shop/skill');
  const { exitCode, stdout } = await sandbox.createMcpServer(['upgrade', ...args, '--json'], {
    cwd,
  });
  return { exitCode, ...JSON.parse(stdout) };
}

/** Generates the project `shop` with the build of 0.1.0 that is in `dist`. */
export async function releasedProject(sandbox: Sandbox, dist: string, flags: string[]) {
  const words = [join(dist, 'create-mcp-server.cjs'), 'shop', '--yes', '--no-git', ...flags];
  await sandbox.run(process.execPath, words, { reject: true });
  return projectAt(sandbox, 'shop');
}

export function edit(sandbox: Sandbox, file: string, change: (text: string) => string) {
  sandbox.write(`shop/${file}`, change(sandbox.read(`shop/${file}`)));
}

export function editJson(sandbox: Sandbox, file: string, change: (data: any) => unknown) {
  const data = sandbox.readJson(`shop/${file}`);
  change(data);
  sandbox.write(`shop/${file}`, `${JSON.stringify(data, null, 2)}\n`);
}
