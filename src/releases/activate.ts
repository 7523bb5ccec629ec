import * as fs from 'node:fs';
import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { sum } from '../core/objects.ts';
import { parentsOf } from '../core/paths.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { hardLink, lstatOf, removeTree } from '../system/files.ts';
import { type Changes, inspect, isCodeOf } from './changes.ts';
import { stampOf } from './digest.ts';
import { ENVIRONMENT_LINK, RECORD_FILE, type Store } from './layout.ts';
import { finishCommand, type Move, swap } from './moves.ts';
import { writeRecord } from './record.ts';
import { guardFor } from './start-files.ts';
import type { Release } from './types.ts';

/** Everything that a swap needs, decided and on disk beside the deployed folder. */
export interface Activation {
  store: Store;
  /** A folder of this swap's own. */
  work: string;
  before?: Release;
  /** The record to leave. Absent where none is. */
  next?: Release;
  changes: Changes;
  /** Where the file for each path of `changes.put` is ready to be moved from. */
  incoming: Map<string, string>;
  /** Moves that bring first seeds. */
  seeds?: Move[];
  /** Where `changes.setAside` goes. */
  aside: string;
}

/** Turns the deployed folder into `next`, and keeps what it displaces under the id of `before`. */
export function activate(activation: Activation): void {
  const { store, work, before, next, changes, aside } = activation;
  const { live } = store;
  fs.mkdirSync(live, { recursive: true });
  fs.mkdirSync(work, { recursive: true });
  requireOneFileSystem(live, work);
  const kept = before ? join(store.kept, before.release) : join(work, 'displaced');
  removeTree(kept);
  const removed = new Set(changes.remove);
  for (const path of changes.put) {
    if (changes.stamps.get(path) && !removed.has(path))
      hardLink(join(live, path), join(kept, path));
  }
  for (const path of changes.setAside) hardLink(join(live, path), join(aside, path));
  const sizes = [...changes.put, ...removed].map((path) => before?.files[path]?.size ?? 0);
  if (before) writeRecord(kept, { ...before, keptBytes: sum(sizes) });

  if (next) writeRecord(work, next);
  const record = next
    ? { from: join(work, RECORD_FILE), to: join(live, RECORD_FILE) }
    : { from: join(live, RECORD_FILE), to: join(work, RECORD_FILE) };
  const removals = changes.remove.map((path) => {
    const from = join(live, path);
    return { from, to: join(kept, path), watch: from, stamp: changes.stamps.get(path) };
  });
  const { code, start } = arrivals(activation);
  const guard = guarding(activation, start);
  const seeds = activation.seeds ?? [];
  swap(store, work, [...guard.first, ...removals, ...code, ...seeds, record, ...guard.last]);

  pruneFolders(live, [...changes.remove.flatMap(parentsOf), ...(before?.folders ?? [])], next);
  const { obstacleTo, statsOf } = inspect(live);
  for (const path of next?.removed ? [] : (next?.folders ?? [])) {
    if (!obstacleTo(path) && !statsOf(path)) fs.mkdirSync(join(live, path), { recursive: true });
  }
}

/** The files that start the server come last, the one that entries name after the others. */
function arrivals(activation: Activation): { code: Move[]; start: Move[] } {
  const { store, before, next, changes, incoming, aside } = activation;
  const moveOf = (path: string): Move => {
    const to = join(store.live, path);
    const rescue = next && isCodeOf(next, path) ? join(aside, path) : undefined;
    return {
      from: incoming.get(path) ?? '',
      to,
      watch: to,
      stamp: changes.stamps.get(path),
      rescue,
    };
  };
  const order = [next?.entry, ...(next?.formerEntries ?? []), before?.entry, ENVIRONMENT_LINK];
  const rank = (path: string): number => order.lastIndexOf(path);
  return {
    code: changes.put.filter((path) => rank(path) < 0).map(moveOf),
    start: changes.put
      .filter((path) => rank(path) >= 0)
      .sort((a, b) => rank(a) - rank(b))
      .map(moveOf),
  };
}

/** Puts a guard at the start file for as long as the swap lasts, so that no agent gets mixed code. */
function guarding(activation: Activation, start: Move[]): { first: Move[]; last: Move[] } {
  const { store, work, before, next, aside } = activation;
  const isServing = before && !before.removed && next && !next.removed && next.files[before.entry];
  const stats = isServing ? inspect(store.live).statsOf(before.entry) : undefined;
  const text = before && stats && guardFor(before, store, finishCommand(work));
  if (!before || !text) return { first: [], last: start };

  const [entry, guard] = [join(store.live, before.entry), join(work, 'guard')];
  writeAtomically(guard, text, { mode: 0o755 });
  const arriving = start.find(({ to }) => to === entry)?.from;
  // A start file that does not change waits under a second name, and so keeps its inode.
  const from = arriving ?? join(work, 'entry');
  if (!arriving) hardLink(entry, from);
  const rescue = join(aside, before.entry);
  return {
    first: [{ from: guard, to: entry, watch: entry, stamp: stampOf(stats), rescue }],
    last: [...start.filter(({ to }) => to !== entry), { from, to: entry }],
  };
}

function requireOneFileSystem(live: string, work: string): void {
  if (fs.statSync(live).dev === fs.statSync(work).dev) return;
  throw new CodedError('path-in-use', `${live} is on another disk than the folder around it.`, {
    hint: 'Move it back, and link only its data from the other disk.',
  });
}

/** Removes those of `folders`, and `root` itself, that are empty and that `next` does not bring. */
export function pruneFolders(root: string, folders: string[], next?: Release): void {
  const wanted = new Set(next?.removed ? [] : next?.folders);
  const { statsOf } = inspect(root);
  const deepestFirst = [...new Set(folders)].sort((a, b) => b.length - a.length);
  for (const path of deepestFirst) {
    if (!wanted.has(path) && statsOf(path)?.isDirectory()) removeIfEmpty(join(root, path));
  }
  if (lstatOf(root)?.isDirectory()) removeIfEmpty(root);
}

function removeIfEmpty(folder: string): void {
  const names = fs.readdirSync(folder);
  if (names.some((name) => name !== '__pycache__')) return;
  removeTree(join(folder, '__pycache__'));
  try {
    fs.rmdirSync(folder);
  } catch {
    // A running server has just written there.
  }
}
