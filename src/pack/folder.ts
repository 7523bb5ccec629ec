import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { isObject } from '../core/objects.ts';
import { parentsOf } from '../core/paths.ts';
import { listOf } from '../core/text.ts';
import { digest } from '../releases/digest.ts';
import { filesUnder } from '../releases/list-files.ts';
import { isSafePath } from '../scaffold/files.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { lstatOf, namesIn, removeEmptyFolders, removeTree } from '../system/files.ts';
import { layOut, toJsonFile } from './server-files.ts';
import type { Files } from './types.ts';
import { occupied } from './zip.ts';

/** Lists what `pack` wrote, since the folder is also a repository with other people's files. */
export const RECORD_FILE = '.packed.json';
/** Stands for the digest of a file that a killed command may have left half written. */
const UNFINISHED = 'unfinished';
/** What a new repository may begin with. */
const REPOSITORY_FILE = /^(\.git[\w.-]*|\.DS_Store|(README|LICENSE)(\.\w+)?)$/i;

interface PackRecord {
  version?: string;
  /** The digest of each, by path. */
  files: Record<string, string>;
}

export interface FolderPlan {
  version: string;
  before: PackRecord;
  write: Files;
  /** Of the files to write. */
  digests: Record<string, string>;
  remove: string[];
  /** The owner's own README or licence, which stays in place of ours. */
  kept: string[];
}

/** Throws if `files` cannot go into `folder` without replacing something of its owner's. */
export function planFolder(folder: string, files: Files, version: string): FolderPlan {
  const before = readRecord(folder);
  const plan: FolderPlan = { version, before, digests: {}, write: new Map(), remove: [], kept: [] };
  const inTheWay = new Set<string>();
  const isOurs = (path: string, found = digestAt(folder, path)): boolean =>
    found !== undefined && [found, UNFINISHED].includes(before.files[path] ?? '');
  // A link could lead anywhere, so nothing is written or removed through one.
  const obstacleTo = (path: string): string | undefined =>
    parentsOf(path).find((parent) => lstatOf(join(folder, parent))?.isDirectory() === false);

  plan.remove = Object.keys(before.files).filter(
    (path) => !files.has(path) && !obstacleTo(path) && isOurs(path),
  );
  const removed = new Set(plan.remove);
  /** Nothing is there, or a folder that loses all its files. */
  const isVacant = (path: string): boolean => {
    const stats = lstatOf(join(folder, path));
    return (
      !stats || (stats.isDirectory() && filesUnder(folder, path).every((it) => removed.has(it)))
    );
  };
  for (const [path, content] of files) {
    const obstacle = obstacleTo(path);
    const [found, wanted] = [digestAt(folder, path), digestOf(content)];
    if (obstacle && !removed.has(obstacle)) inTheWay.add(obstacle);
    else if (found === wanted || isOurs(path, found) || isVacant(path)) {
      plan.digests[path] = wanted;
      plan.write.set(path, content);
    } else if (REPOSITORY_FILE.test(path)) plan.kept.push(path);
    else inTheWay.add(path);
  }
  if (inTheWay.size === 0) return plan;
  const message = `Packing would overwrite what you changed in ${folder}: ${listOf([...inTheWay])}.`;
  throw new CodedError('file-exists', message, {
    hint: 'Nothing was written. Make the change in the project and delete that copy, or name another folder with --out.',
  });
}

/** If this is killed, packing again completes the folder. */
export function writeFolder(folder: string, plan: FolderPlan): void {
  const { version, before, digests, write, remove } = plan;
  const unfinished = Object.fromEntries([...write.keys()].map((path) => [path, UNFINISHED]));
  writeRecord(folder, { ...before, files: { ...before.files, ...unfinished } });
  for (const path of remove) {
    rmSync(join(folder, path));
    removeEmptyFolders(join(folder, path), folder);
  }
  // A file keeps its mode when it is overwritten.
  for (const path of write.keys()) removeTree(join(folder, path));
  layOut(write, folder);
  writeRecord(folder, { version, files: digests });
}

function readRecord(folder: string): PackRecord {
  const file = join(folder, RECORD_FILE);
  if (!lstatOf(file)) {
    const isFile = existsSync(folder) && !statSync(folder).isDirectory();
    const isNew = !isFile && namesIn(folder).every((name) => REPOSITORY_FILE.test(name));
    if (isNew) return { files: {} };
    throw occupied(folder, 'Name a new folder, or an empty repository, with --out.');
  }
  try {
    const { version, files } = JSON.parse(new TextDecoder().decode(readFileSync(file)));
    const isSound = isObject(files) && Object.keys(files).every(isSafePath);
    if (isSound && lstatOf(file)?.isFile()) return { version, files } as PackRecord;
  } catch {
    // Reported below, like any other damage.
  }
  throw new CodedError('bad-record', `${file} is not as pack wrote it.`, {
    hint: 'Restore it from version control, or name a new folder with --out.',
  });
}

function writeRecord(folder: string, record: PackRecord): void {
  writeAtomically(join(folder, RECORD_FILE), toJsonFile(record), { mode: 0o644 });
}

function digestAt(folder: string, path: string): string | undefined {
  const file = join(folder, path);
  return lstatOf(file)?.isFile() ? digestOf(readFileSync(file)) : undefined;
}

/** Git on Windows changes line endings, which is no edit. */
function digestOf(content: string | Uint8Array): string {
  return digest(Buffer.from(content).toString('latin1').replaceAll('\r\n', '\n'));
}
