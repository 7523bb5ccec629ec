import { type ChildProcess, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

export interface ProcessTree {
  /** Remembers the descendants, which cannot be traced once their parent has gone. */
  note(): void;
  terminate(): void;
  kill(): void;
}

/** A child and all that it starts. Outside Windows, the child must lead a process group. */
export function ownProcessTree(child: ChildProcess): ProcessTree {
  const { pid } = child;
  const known = new Set<number>();
  const running = (): boolean => child.exitCode === null && child.signalCode === null;

  function note(): void {
    if (pid === undefined || !running() || process.platform === 'win32') return;
    const childrenOf = process.platform === 'linux' ? childrenFromProc : childrenFromPs();
    const found = new Set([pid]);
    for (const parent of found) for (const id of childrenOf(parent)) found.add(id);
    for (const id of found) if (id !== pid) known.add(id);
  }

  function send(signal: NodeJS.Signals): void {
    if (pid === undefined) return;
    if (process.platform === 'win32') {
      if (running()) spawnSync('taskkill', ['/pid', `${pid}`, '/t', '/f'], { windowsHide: true });
      return;
    }
    note();
    for (const id of [-pid, ...known]) {
      try {
        process.kill(id, signal);
      } catch {
        known.delete(id);
      }
    }
  }

  return { note, terminate: () => send('SIGTERM'), kill: () => send('SIGKILL') };
}

function childrenFromProc(pid: number): number[] {
  try {
    return readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' '))
      .filter(Boolean)
      .map(Number);
  } catch {
    return [];
  }
}

function childrenFromPs(): (pid: number) => number[] {
  const { stdout } = spawnSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' });
  const rows = [...(stdout ?? '').matchAll(/(\d+) +(\d+)/g)];
  return (pid) => rows.filter((row) => Number(row[2]) === pid).map((row) => Number(row[1]));
}
