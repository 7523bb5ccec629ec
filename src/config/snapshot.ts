import * as fs from 'node:fs';
import { CodedError } from '../core/errors.ts';

const LARGEST_MB = 200;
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
  if (stats.size > LARGEST_MB * 1e6) throw tooLarge(path, LARGEST_MB);
  return { bytes: fs.readFileSync(path), stats };
}

export function tooLarge(path: string, megabytes: number): CodedError {
  return new CodedError('config-too-large', `${path} is larger than ${megabytes} MB.`, {
    hint: 'Clear old history out of that file, then run the command again.',
  });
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
