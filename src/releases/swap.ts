import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { writeWhole } from '../config/disk.ts';
import type { Context } from '../core/host.ts';
import { digestOfFile, entriesIn, isCode, pruneFolders, removeTree, repeatEntry } from './files.ts';
import { inEnvironment } from './python-paths.ts';
import {
  type DeploymentRecord,
  ENVIRONMENT_LINK,
  pathsOf,
  RECORD_FILE,
  readRecord,
} from './record.ts';
import { lockShelf, pauseIfDue, type Shelf, tidy } from './shelf.ts';
import type { DeploymentChange } from './store.ts';

export type BeforeSwap = (change: DeploymentChange) => void | Promise<void>;

/** Enough to go back when a swap was cut short. */
interface SwapNote {
  before?: string;
  /** What the swap may have written or deleted. */
  touched: string[];
}

/** Runs `work` under the name's lock, with what a killed run left put right first. */
export function atShelf<T>(shelf: Shelf, context: Context, work: () => Promise<T>): Promise<T> {
  return lockShelf(shelf, context, async () => {
    rollBackUnfinished(shelf);
    readRecord(shelf.live);
    clearUp(shelf);
    try {
      return await work();
    } finally {
      await pauseIfDue();
      rollBackUnfinished(shelf);
      try {
        clearUp(shelf);
      } catch {
        // The outcome stands, and the next run clears up first.
      }
    }
  });
}

function clearUp(shelf: Shelf): void {
  const [latest] = tidy(shelf);
  // The user's files were there only for as long as that copy stood in for the live one.
  if (latest) removeEntries(latest, [...userFiles(latest, readRecord(latest))]);
}

/** The files in a deployed folder that we did not put there, and data of ours that has been edited. */
export function userFiles(folder: string, record: DeploymentRecord | undefined): Set<string> {
  const ours = new Set([RECORD_FILE, ...pathsOf(record)]);
  const edited = (path: string): boolean => {
    const written = isCode(path) || path === record?.entry ? undefined : record?.files[path];
    return written !== undefined && written !== digestOfFile(join(folder, path));
  };
  return new Set(entriesIn(folder).filter((path) => !ours.has(path) || edited(path)));
}

/** An installed Python package needs none: replacing the link to its environment is one step. */
export function canForward(record: DeploymentRecord): boolean {
  return record.runtime !== 'native' && record.entry in record.files;
}

/** A file that starts another release's entry in its place. It reads the same as CommonJS and as a module. */
export function forwarder(record: DeploymentRecord, folder: string): string {
  const entry = JSON.stringify(join(folder, record.entry));
  if (record.runtime === 'node') {
    return `process.argv[1] = ${entry};\nimport('node:module').then((m) => m.default.runMain());\n`;
  }
  const python = JSON.stringify(inEnvironment(record.environment ?? '', 'python'));
  return `import os, sys\n\nos.execv(${python}, [${python}, ${entry}, *sys.argv[1:]])\n`;
}

/**
 * Makes the staged release live, or with no `next` takes the live one away. The old release is
 * first repeated in `kept` and its entry made to start that copy, so whatever state the other
 * files are in, an agent gets the old server until the new entry is renamed into place.
 */
export async function swap(
  shelf: Shelf,
  before: DeploymentRecord | undefined,
  next: DeploymentRecord | undefined,
  beforeSwap?: BeforeSwap,
): Promise<DeploymentChange> {
  const { name, live } = shelf;
  const change = { name, folder: live, before: before?.release, after: next?.release };
  const theirs = userFiles(live, before);
  const touched = [...new Set([...pathsOf(before), ...pathsOf(next)])].filter(
    (path) => !theirs.has(path) && !isUnchanged(shelf, path),
  );
  await pauseIfDue();
  if (before) keep(shelf, before, next ? theirs : []);
  await pauseIfDue();
  await beforeSwap?.(change);

  const note: SwapNote = { before: before?.release, touched };
  writeWhole(shelf.swapNote, JSON.stringify(note));
  moveIn(shelf, touched, next, next && before);
  fs.rmSync(shelf.swapNote);
  return change;
}

function isUnchanged({ live, stage }: Shelf, path: string): boolean {
  const [now, staged] = [join(live, path), join(stage, path)];
  if (!fs.existsSync(now) || !fs.existsSync(staged) || path === ENVIRONMENT_LINK) return false;
  if (!isCode(path)) return digestOfFile(now) === digestOfFile(staged);
  // Unchanged code is staged as a second name for the live file.
  return fs.statSync(now, { bigint: true }).ino === fs.statSync(staged, { bigint: true }).ino;
}

function keep(shelf: Shelf, record: DeploymentRecord, alongside: Iterable<string>): void {
  const kept = join(shelf.kept, record.release);
  removeTree(kept);
  repeatAll(shelf.live, kept, new Set([...pathsOf(record), ...alongside]));
  writeWhole(join(kept, RECORD_FILE), JSON.stringify(record));
}

function repeatAll(from: string, to: string, paths: Iterable<string>): void {
  for (const path of paths) {
    if (fs.existsSync(join(from, path))) repeatEntry(join(from, path), join(to, path), true);
  }
}

/** Puts a kept release on the stage. */
export function stageKept(shelf: Shelf, release: string): DeploymentRecord | undefined {
  const kept = join(shelf.kept, release);
  const record = readRecord(kept);
  removeTree(shelf.stage);
  repeatAll(kept, shelf.stage, pathsOf(record));
  return record;
}

/** Each touched path becomes what the stage has there, while the kept release `meanwhile` serves. */
function moveIn(
  shelf: Shelf,
  touched: readonly string[],
  next: DeploymentRecord | undefined,
  meanwhile: DeploymentRecord | undefined,
): void {
  const { live, stage } = shelf;
  const paths = new Set(touched);
  if (meanwhile && canForward(meanwhile)) {
    const temporary = join(shelf.scratch, '.forwarder');
    writeWhole(temporary, forwarder(meanwhile, join(shelf.kept, meanwhile.release)));
    move(temporary, join(live, meanwhile.entry));
    paths.add(meanwhile.entry);
  }
  const wanted = new Set(pathsOf(next).filter((path) => fs.existsSync(join(stage, path))));
  const outgoing = [...paths].filter((path) => !wanted.has(path));
  const incoming = [...paths].filter((path) => wanted.has(path));
  const last = [ENVIRONMENT_LINK, next?.entry, meanwhile?.entry];
  removeEntries(live, outgoing);
  for (const path of incoming.sort((a, b) => last.indexOf(a) - last.indexOf(b))) {
    move(join(stage, path), join(live, path));
  }
  if (next && !next.foundThere) writeRecord(live, next);
  else removeEntries(live, [RECORD_FILE]);
}

export function writeRecord(folder: string, record: DeploymentRecord): void {
  writeWhole(join(folder, RECORD_FILE), `${JSON.stringify(record, null, 1)}\n`);
}

function move(from: string, to: string): void {
  fs.mkdirSync(dirname(to), { recursive: true });
  // Windows renames nothing over a link to a folder.
  if (process.platform === 'win32' && fs.lstatSync(from).isSymbolicLink())
    fs.rmSync(to, { force: true });
  fs.renameSync(from, to);
}

function removeEntries(folder: string, paths: readonly string[]): void {
  if (paths.length === 0) return;
  const present = new Set(entriesIn(folder));
  for (const path of paths) if (present.has(path)) fs.unlinkSync(join(folder, path));
  pruneFolders(folder, paths);
}

function rollBackUnfinished(shelf: Shelf): void {
  if (!fs.existsSync(shelf.swapNote)) return;
  const { before, touched }: SwapNote = JSON.parse(fs.readFileSync(shelf.swapNote, 'utf8'));
  const record = before ? stageKept(shelf, before) : undefined;
  moveIn(shelf, touched, record, record);
  fs.rmSync(shelf.swapNote);
  if (before) removeTree(join(shelf.kept, before));
}
