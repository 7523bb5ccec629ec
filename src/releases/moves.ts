import * as fs from 'node:fs';
import * as path from 'node:path';
import { CodedError, messageOf } from '../core/errors.ts';
import { pathWithin } from '../core/paths.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import type { Store } from './layout.ts';

/** One rename of a swap. Repeating it, or racing another process for it, changes nothing. */
export interface Move {
  from: string;
  to: string;
  /** The move is left out if this file exists and no longer has `stamp`: the user has written it. */
  watch?: string;
  stamp?: string;
  /** For code, which must move all the same: where such a file is copied first. */
  rescue?: string;
}

/** All that is left to do once a swap has begun. Its file is the point of no return. */
interface Swap {
  format: 2;
  moves: Move[];
  /** The command that finishes it, for a start file that finds it unfinished. */
  finish: string[];
}

/** Its text is also written out as a program, so it uses nothing but its parameters. */
function runMoves(files: typeof fs, paths: typeof path, moves: Move[], swapFile: string): void {
  const isWindows = process.platform === 'win32';
  for (const { from, to, watch, stamp, rescue } of moves) {
    try {
      // In this order: while `from` is still there, nobody has yet moved it over `watch`.
      const now = watch ? files.lstatSync(watch, { throwIfNoEntry: false }) : undefined;
      const arriving = files.lstatSync(from);
      if (watch && now && `${now.ino}:${now.size}:${now.mtimeMs}` !== stamp) {
        if (!rescue) continue;
        files.mkdirSync(paths.dirname(rescue), { recursive: true });
        if (!files.existsSync(rescue)) files.cpSync(watch, rescue, { recursive: true });
      }
      // Windows renames nothing over a link to a folder.
      if (arriving.isSymbolicLink() && isWindows) files.rmSync(to, { force: true });
      files.mkdirSync(paths.dirname(to), { recursive: true });
      try {
        files.renameSync(from, to);
      } catch (error) {
        // Nor over a file that a running server has open, though that file may itself be renamed.
        const isRefused = isWindows && (error as NodeJS.ErrnoException).code === 'EPERM';
        if (!isRefused || !files.lstatSync(to, { throwIfNoEntry: false })?.isFile()) throw error;
        // Named for this move, so that a process that races us does not displace the new file.
        const name = `work-${arriving.ino}_${Math.round(arriving.ctimeMs)}`;
        const displaced = paths.join(paths.dirname(swapFile), name);
        if (!files.existsSync(displaced)) files.renameSync(to, displaced);
        files.renameSync(from, to);
      }
    } catch (error) {
      if (!/^(ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  }
  files.rmSync(swapFile, { force: true });
}

/** The command that finishes the swap whose files are in `work`. */
export function finishCommand(work: string): string[] {
  return [process.execPath, path.join(work, 'finish.cjs')];
}

/** Makes the moves. If this is killed, the next start of the server or the next command does. */
export function swap(store: Store, work: string, moves: Move[]): void {
  const finish = finishCommand(work);
  const file = JSON.stringify(store.swapFile);
  const read = `JSON.parse(require('node:fs').readFileSync(${file}, 'utf8')).moves`;
  const program = `(${runMoves})(require('node:fs'), require('node:path'), ${read}, ${file});\n`;
  writeAtomically(finish[1] as string, program);
  writeAtomically(store.swapFile, JSON.stringify({ format: 2, moves, finish } satisfies Swap));
  runOrExplain(store, moves);
}

function runOrExplain({ live, swapFile }: Store, moves: Move[]): void {
  try {
    runMoves(fs, path, moves, swapFile);
  } catch (cause) {
    const message = `Could not finish changing the code in ${live}: ${messageOf(cause)}`;
    const hint =
      'Clear that problem. The next start of the server, or the next command, finishes it.';
    throw new CodedError('swap-unfinished', message, { hint, cause });
  }
}

/** Completes what a killed command began. Throws if its swap file is damaged. */
export async function finishKilledSwap(store: Store): Promise<void> {
  const found = readSwap(store);
  if (!found) return;
  if ('moves' in found) return runOrExplain(store, found.moves);
  const { rollBackFormat1 } = await import('./migrate.ts');
  rollBackFormat1(store, found);
}

export interface Format1Swap {
  before?: string;
  touched: string[];
}

export function readSwap({ swapFile, live, root }: Store): Swap | Format1Swap | undefined {
  if (!fs.existsSync(swapFile)) return undefined;
  try {
    const found: Swap | Format1Swap = JSON.parse(fs.readFileSync(swapFile, 'utf8'));
    const paths =
      'moves' in found
        ? found.moves.flatMap(({ from, to }) => [from, to])
        : [...found.touched.map((it) => path.join(live, it)), path.join(root, found.before ?? '')];
    if (paths.every((it) => [live, root].some((own) => pathWithin(own, it) !== undefined)))
      return found;
    throw new Error('it names a file outside its folder');
  } catch (cause) {
    // The server's own start may have finished it just now.
    if (!fs.existsSync(swapFile)) return undefined;
    throw new CodedError('bad-deployment', `Cannot read ${swapFile}: ${messageOf(cause)}`, {
      hint: 'Your files are untouched. Delete that file, then register the server again with --force.',
      cause,
    });
  }
}
