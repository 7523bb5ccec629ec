import { existsSync, readFileSync, statSync } from 'node:fs';
import { type UnzipFileInfo, unzipSync, zipSync } from 'fflate';
import { CodedError } from '../core/errors.ts';
import { EXECUTABLE } from '../releases/archive.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import type { Files } from './types.ts';

/** Zip stores local time, so this is the same date everywhere, and so are the archive's bytes. */
const FIXED_DATE = new Date(2000, 0, 1);
/** Below the default level, as packing quickly matters more than the last few bytes. */
const LEVEL = 3;
const UNIX = 3;
const REGULAR_FILE = 0o100000;

function toBytes(content: string | Uint8Array): Uint8Array {
  return typeof content === 'string' ? Buffer.from(content) : content;
}

/** By content, so that a package's programs still run, whichever system packed them. */
export function modeOf(content: string | Uint8Array): number {
  return EXECUTABLE.test(Buffer.from(content.slice(0, 4)).toString('hex')) ? 0o755 : 0o644;
}

export function writeZip(file: string, files: Files): void {
  const entries = [...files].map(([path, content]) => [
    path,
    [toBytes(content), { os: UNIX, attrs: (REGULAR_FILE | modeOf(content)) << 16 }],
  ]);
  const archive = zipSync(Object.fromEntries(entries), { mtime: FIXED_DATE, level: LEVEL });
  writeAtomically(file, Buffer.from(archive), { mode: 0o644 });
}

/** An archive of ours holds `manifest`, with our date. An empty file is a placeholder. */
export function checkZipDestination(file: string, manifest: string): void {
  if (!existsSync(file)) return;
  const stats = statSync(file);
  if (stats.isFile() && (stats.size === 0 || holdsOurs(file, manifest))) return;
  throw occupied(file);
}

function holdsOurs(file: string, name: string): boolean {
  const filter = (entry: UnzipFileInfo): boolean =>
    entry.name === name && entry.mtime.getTime() === FIXED_DATE.getTime();
  try {
    return name in unzipSync(readFileSync(file), { filter });
  } catch {
    return false;
  }
}

export function occupied(file: string, hint = 'Name another file with --out.'): CodedError {
  return new CodedError('file-exists', `${file} exists, and is not something that pack wrote.`, {
    hint,
  });
}
