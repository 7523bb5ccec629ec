import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { systemCode } from '../core/errors.ts';

const TEMPORARY = /^\..+\.(\d+)\.mcp-install-tmp$/;

export interface AtomicWriteOptions {
  /** Default: the file's present mode, or 0o600 for a new one. */
  mode?: number;
  /** Asked just before the new file takes the old one's place. */
  stillWanted?: () => boolean;
}

/**
 * Readers see the old file or the new one, whole, whenever we die. Returns whether it was replaced.
 * The temporary file has a name that only we use, so that clearing leftovers can take no backup.
 */
export function writeAtomically(
  path: string,
  data: string | Buffer | Buffer[],
  options: AtomicWriteOptions = {},
): boolean {
  const target = followLinks(path);
  const folder = dirname(target);
  const old = fs.statSync(target, { throwIfNoEntry: false });
  const temporary = join(folder, `.${basename(target)}.${process.pid}.mcp-install-tmp`);
  fs.mkdirSync(folder, { recursive: true });
  clearLeftovers(folder);
  const descriptor = fs.openSync(temporary, 'wx', 0o600);
  let replaced = false;
  try {
    try {
      for (const chunk of [data].flat()) fs.writeFileSync(descriptor, chunk);
      if (old) keepOwner(descriptor, old);
      fs.fchmodSync(descriptor, options.mode ?? (old ? old.mode & 0o7777 : 0o600));
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
    if (options.stillWanted?.() === false) return false;
    fs.renameSync(temporary, target);
    replaced = true;
    return true;
  } finally {
    if (!replaced) fs.unlinkSync(temporary);
  }
}

/** The file behind any links, even where it does not exist yet. */
export function followLinks(path: string): string {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  if (fs.existsSync(path)) return fs.realpathSync(path);
  return followLinks(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path)));
}

function keepOwner(descriptor: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(descriptor, uid, gid);
  } catch {
    // Only root may give a file away, and some file systems have no owners.
  }
}

function clearLeftovers(folder: string): void {
  for (const name of fs.readdirSync(folder)) {
    const writer = Number(TEMPORARY.exec(name)?.[1]);
    if (writer && (writer === process.pid || !isRunning(writer)))
      fs.rmSync(join(folder, name), { force: true });
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === 'EPERM';
  }
}
