import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { CodedError, systemCode } from '../core/errors.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { removeEmptyFolders } from '../system/files.ts';
import type { GeneratedFile } from './files.ts';

/**
 * Writes the files and then runs `finish`. If either fails or is cancelled, every file is put back
 * as it was. A new file never takes the place of one that appeared in the meantime.
 */
export async function writeFiles<T>(
  root: string,
  files: GeneratedFile[],
  finish: () => Promise<T>,
): Promise<T> {
  const undo: (() => void)[] = [];
  try {
    for (const { path, content, mode, before } of files) {
      const file = join(root, path);
      if (before) {
        writeAtomically(file, Buffer.from(content), { mode });
        undo.push(() => writeAtomically(file, before));
        continue;
      }
      const madeFolder = makeFolders(dirname(file));
      if (madeFolder) undo.push(() => removeEmptyFolders(file, madeFolder));
      const descriptor = openSync(file, 'wx', mode);
      undo.push(() => rmSync(file, { force: true }));
      try {
        writeFileSync(descriptor, content);
      } finally {
        closeSync(descriptor);
      }
    }
    return await finish();
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw error;
  }
}

/** On failure, takes away what `work` and its programs put at the top of the project. */
export async function removingLeftovers(root: string, work: () => Promise<void>): Promise<void> {
  const list = (): string[] => readdirSync(root);
  const before = new Set(list());
  try {
    await work();
  } catch (error) {
    for (const name of list().filter((name) => !before.has(name))) {
      rmSync(join(root, name), { recursive: true, force: true, maxRetries: 5 });
    }
    throw error;
  }
}

/**
 * Returns the first folder that it made. Node's recursive mode never returns where a file system
 * answers "not found" to a new folder, as /proc does.
 */
function makeFolders(folder: string): string | undefined {
  if (existsSync(folder) || folder === dirname(folder)) return undefined;
  const first = makeFolders(dirname(folder));
  try {
    mkdirSync(folder);
  } catch (cause) {
    if (first) removeEmptyFolders(folder, first);
    throw new CodedError('cannot-write', `Cannot create ${folder} (${systemCode(cause)}).`, {
      hint: 'Choose a place where you may write, and a name that its file system allows.',
      cause,
    });
  }
  return first ?? folder;
}

/** Returns a function that puts back those of the files that exist now. */
export function snapshot(files: string[]): () => void {
  const saved = files
    .filter((file) => existsSync(file))
    .map((file) => ({ file, bytes: readFileSync(file), mode: statSync(file).mode }));
  return (): void => {
    for (const { file, bytes, mode } of saved) {
      if (existsSync(file) && readFileSync(file).equals(bytes)) continue;
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, bytes, { mode });
    }
  };
}
