import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { RegisterOptions } from '../../src/index.ts';
import { initialize, openWire, request } from '../contract/wire.ts';
import { machine } from '../install/support.ts';

export const SERVER = join(import.meta.dirname, 'server.cjs');
export const LAUNCHER = '~/.claude/mcp-servers/.launcher/launcher.cjs';
export const STATE = '~/.local/state/mcp-install';

export const call = (id: unknown, name: string, given: object = {}) =>
  request(id, 'tools/call', { name, arguments: given });

/** A machine on which `demo` is the server beside this file. */
export function launching() {
  const m = machine();
  mkdirSync(m.at('trace'));
  const lines = (file: string) =>
    m.exists(`trace/${file}`) ? m.read(`trace/${file}`).trim().split('\n') : [];
  /** Runs the entry with no more of an environment than the sparest agent gives. */
  const start = (entry = m.entry(), env = {}) =>
    openWire({ ...entry, env: { HOME: m.home, ...entry.env, ...env }, cwd: m.cwd });
  return {
    ...m,
    async install({ env, ...options }: RegisterOptions = {}) {
      const command = [process.execPath, SERVER];
      const report = await m.register({
        command,
        env: { TRACE: m.at('trace'), ...env },
        ...options,
      });
      for (const file of ['starts', 'received']) rmSync(m.at(`trace/${file}`), { force: true });
      return report;
    },
    start,
    /** As `start`, and through the handshake. */
    async session(opening = initialize(), env = {}) {
      const wire = start(undefined, env);
      const opened = await wire.ask(opening);
      wire.send({ jsonrpc: '2.0', method: 'notifications/initialized' });
      return { ...wire, opened };
    },
    starts: () => lines('starts').map(Number),
    received: () => lines('received'),
  };
}

/** A process that has ended may stay a zombie, where nothing reaps orphans. */
export function isAlive(pid: number) {
  return /^[^Z]/.test(
    spawnSync('ps', ['-o', 'stat=', '-p', `${pid}`], { encoding: 'utf8' }).stdout,
  );
}
