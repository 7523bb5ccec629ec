import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { freePort } from '../../support/http-server.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { debianTool } from './tools.ts';

/** A throwaway cluster on loopback that takes so many clients. */
export async function startPostgres(sandbox: Sandbox, clients: number) {
  await debianTool('postgresql', '/usr/share/doc/postgresql');
  const { stdout } = await sandbox.run('sh', ['-c', 'ls -d /usr/lib/postgresql/*/bin | tail -1']);
  const [folder, port] = [join(sandbox.root, 'postgres'), await freePort()];
  mkdirSync(folder);
  chmodSync(folder, 0o777);
  chmodSync(sandbox.root, 0o755);
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : {};
  const run = (name: string, ...args: string[]) =>
    sandbox.run(`${stdout}/${name}`, ['-D', 'data', ...args], {
      ...user,
      cwd: folder,
      reject: true,
    });
  await run('initdb', '--username=shop', '--auth=trust', '--no-sync');
  const options = `-h 127.0.0.1 -p ${port} -k '' -N ${clients}`;
  const start = () => run('pg_ctl', 'start', '--log=log', '-o', options);
  const stop = () => run('pg_ctl', 'stop', '--mode=immediate');
  await start();
  onTestFinished(async () => void (await stop()));
  return { url: `postgres://shop@127.0.0.1:${port}/postgres`, start, stop };
}
