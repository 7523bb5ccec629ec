import { equal } from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import type { Sandbox } from '../support/sandbox.ts';
import type { InstalledPackages } from './packages.ts';

/** Twelve real servers, each as its runner's command line and as a lazy entry. */
export type Twelve = Pick<Sandbox, 'cwd' | 'env' | 'root'> & Record<'runners' | 'lazy', string[][]>;

export interface Installed {
  /** The folder that holds the peers and their servers. */
  peers: string;
  /** An installed project of the Python template. */
  pythonProject: string;
  claude: string;
  wrk: string;
  time: string;
  /** GitHub's REST description. */
  github: string;
  twelve?: Twelve;
  packages?: InstalledPackages;
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

/** Each contender's median. They take turns, so that drift in the machine falls on all alike. */
export async function inTurns<Name extends string, Contender>(
  contenders: Record<Name, Contender>,
  rounds: number,
  measure: (contender: Contender) => number | Promise<number>,
) {
  const entries = Object.entries(contenders) as [Name, Contender][];
  const samples = entries.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, [, contender]] of entries.entries())
      samples[index]!.push(await measure(contender));
  }
  return Object.fromEntries(
    entries.map(([name], index) => [name, median(samples[index]!)]),
  ) as Record<Name, number>;
}

/** Wall time in milliseconds of a command that must succeed. */
export function timeCommand({ cwd, env }: Pick<Sandbox, 'cwd' | 'env'>, [file, ...args]: string[]) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(file!, args, {
    cwd,
    env,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  const ms = performance.now() - start;
  equal(status, 0, `${file} ${args.join(' ')}\n${stdout}${stderr}`);
  return { ms, stdout, stderr };
}

export function peakMegabytes(sandbox: Sandbox, { time }: Installed, command: string[]) {
  const { stderr } = timeCommand(sandbox, [time, '-f', '%M', ...command]);
  return Number(stderr.trim().split('\n').at(-1)) / 1024;
}

const proc = (path: string) => readFileSync(`/proc/${path}`, 'utf8');
const threadsOf = (pid: number) =>
  readdirSync(`/proc/${pid}/task`).map((id) => `${pid}/task/${id}`);

/** A sum over a process and all that it has started. */
function overTree(pid: number, read: (pid: number) => number): number {
  const children = threadsOf(pid).flatMap(
    (thread) => proc(`${thread}/children`).match(/\d+/g) ?? [],
  );
  return children.reduce((total, child) => total + overTree(Number(child), read), read(pid));
}

/** Resident memory. With `Pss`, a page that several processes share is split between them. */
export function treeMegabytes(root: number, kind: 'Rss' | 'Pss' = 'Rss') {
  const pattern = new RegExp(`^${kind}:\\s*(\\d+)`, 'm');
  return overTree(
    root,
    (pid) => Number(pattern.exec(proc(`${pid}/smaps_rollup`))?.[1] ?? 0) / 1024,
  );
}

/** The CPU time of running threads, to the nanosecond, and of children that have ended. */
export function treeCpuMs(root: number) {
  return overTree(root, (pid) => {
    const [user, system] = proc(`${pid}/stat`).split(') ').at(-1)!.split(' ').slice(13, 15);
    const running = threadsOf(pid).map((thread) => parseInt(proc(`${thread}/schedstat`), 10) / 1e6);
    return running.reduce((total, ms) => total + ms, (Number(user) + Number(system)) * 10);
  });
}

export const ratio = (value: number) => `${value.toFixed(2)}x`;

export function printTable(title: string, rows: Record<string, string | number>[]) {
  const headings = [...new Set(rows.flatMap(Object.keys))];
  const show = (cell: string | number = '') =>
    typeof cell === 'number' ? Math.round(cell).toLocaleString('en') : cell;
  const lines = [
    headings,
    headings.map(() => '---'),
    ...rows.map((row) => headings.map((key) => show(row[key]))),
  ];
  console.log(`\n${title}\n\n${lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}
