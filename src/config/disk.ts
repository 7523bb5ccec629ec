import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { CodedError, systemCode } from '../core/errors.ts';

const LARGEST_MB = 200;
const TEMPORARY = /^\..+\.(\d+)\.mcp-install-tmp$/;
const OWNER_WRITE = 0o200;

export interface Snapshot {
  bytes: Buffer;
  /** Absent when there is no file. */
  stats?: fs.Stats;
}

function statOf(path: string): fs.Stats | undefined {
  return fs.statSync(path, { throwIfNoEntry: false });
}

export function readSnapshot(path: string): Snapshot {
  const stats = statOf(path);
  if (!stats) return { bytes: Buffer.alloc(0) };
  if (!stats.isFile()) {
    throw new CodedError('bad-config', `${path} is not a regular file.`, {
      hint: 'Move it out of the way, then run the command again.',
    });
  }
  if (stats.size > LARGEST_MB * 1e6) {
    throw new CodedError('config-too-large', `${path} is larger than ${LARGEST_MB} MB.`, {
      hint: 'Clear old history out of that file, then run the command again.',
    });
  }
  return { bytes: fs.readFileSync(path), stats };
}

export function isUnchanged(path: string, { stats }: Snapshot): boolean {
  const now = statOf(path);
  return now?.ino === stats?.ino && now?.size === stats?.size && now?.mtimeMs === stats?.mtimeMs;
}

/** A rename would replace a read-only file without complaint, and root may write anything. */
export function assertWritable(path: string, { stats }: Snapshot): void {
  if (!stats) return;
  try {
    fs.accessSync(path, fs.constants.W_OK);
    if (stats.mode & OWNER_WRITE) return;
  } catch {}
  throw new CodedError('read-only', `${path} is read-only.`, {
    hint: 'Make it writable (chmod u+w), or change it in the tool that manages it.',
  });
}

export interface WholeWrite {
  /** Default: the file's present mode, or 0o600 for a new one. */
  mode?: number;
  /** Asked just before the new file takes the old one's place. */
  stillWanted?: () => boolean;
}

/**
 * Readers see the old file or the new one, whole, whenever we die. Returns whether it was replaced.
 * The temporary file has a name that only we use, so that clearing leftovers can take no backup.
 */
export function writeWhole(
  path: string,
  data: string | Buffer | Buffer[],
  options: WholeWrite = {},
): boolean {
  const target = followLinks(path);
  const folder = dirname(target);
  const old = statOf(target);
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
  if (statOf(path)) return fs.realpathSync(path);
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

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === 'EPERM';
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
