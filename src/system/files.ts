import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { systemCode } from '../core/errors.ts';

/** What is at `path` itself, a link not followed. Nothing also where a parent is a file. */
export function lstatOf(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (systemCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function namesIn(folder: string): string[] {
  return fs.existsSync(folder) ? fs.readdirSync(folder) : [];
}

export function removeTree(path: string): void {
  fs.rmSync(path, { recursive: true, force: true });
}

export async function withTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = fs.mkdtempSync(join(tmpdir(), 'mcp-install-'));
  try {
    return await work(folder);
  } finally {
    removeTree(folder);
  }
}

export function copyFile(from: string, to: string): void {
  fs.mkdirSync(dirname(to), { recursive: true });
  fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
}

/** Waits for the disk, so that a power cut after a rename cannot leave an empty file. */
export function flushFile(file: string): void {
  const descriptor = fs.openSync(file, process.platform === 'win32' ? 'r+' : 'r');
  fs.fsyncSync(descriptor);
  fs.closeSync(descriptor);
}

export function makeLink(target: string, link: string): void {
  fs.mkdirSync(dirname(link), { recursive: true });
  // Windows lets anyone make a junction, but it holds an absolute path.
  fs.symlinkSync(target, link, isAbsolute(target) ? 'junction' : 'dir');
}

/** Gives a file a second name. A link, or a file where there are no hard links, is copied. */
export function hardLink(from: string, to: string): void {
  if (fs.lstatSync(from).isSymbolicLink()) return void makeLink(fs.readlinkSync(from), to);
  fs.mkdirSync(dirname(to), { recursive: true });
  try {
    fs.linkSync(from, to);
  } catch {
    copyFile(from, to);
  }
}

/** The outermost folder that writing `path` would have to make. */
export function firstMissingFolder(path: string): string | undefined {
  const folder = dirname(path);
  if (folder === path || fs.existsSync(folder)) return undefined;
  return firstMissingFolder(folder) ?? folder;
}

/** Removes the folders above `path`, up to and with `outermost`, for as long as they are empty. */
export function removeEmptyFolders(path: string, outermost: string): void {
  try {
    for (let folder = dirname(path); folder.startsWith(outermost); folder = dirname(folder))
      fs.rmdirSync(folder);
  } catch {
    // Something else lives there now.
  }
}

/** Renames a file or a folder, so that it keeps its inode and a running server its database. */
export function moveFile(from: string, to: string): void {
  fs.mkdirSync(dirname(to), { recursive: true });
  fs.renameSync(from, to);
}
