import type { Hash } from 'node:crypto';
import { closeSync, openSync, readSync, type Stats } from 'node:fs';
import { sha256 } from '../core/hash.ts';
import { existsAsFile } from '../system/programs.ts';
import type { FileRecord } from './types.ts';

const CHUNK = Buffer.allocUnsafe(2 ** 18);

export function shortHex(hash: Hash | Buffer): string {
  return ('digest' in hash ? hash.digest() : hash).toString('hex', 0, 12);
}

export function digest(text: string): string {
  return shortHex(sha256().update(text));
}

/** Reads in chunks, so that memory does not grow with the file. */
export function fileRecord(file: string): Required<Omit<FileRecord, 'link'>> {
  const hash = sha256();
  const descriptor = openSync(file, 'r');
  try {
    for (let size = 0; ; ) {
      const length = readSync(descriptor, CHUNK);
      if (length === 0) return { digest: shortHex(hash), size };
      hash.update(CHUNK.subarray(0, length));
      size += length;
    }
  } finally {
    closeSync(descriptor);
  }
}

export function digestOfFile(file: string): string | undefined {
  return existsAsFile(file) ? fileRecord(file).digest : undefined;
}

export function linkRecord(target: string): FileRecord {
  return { digest: digest(target), link: target };
}

/** Changes when a file is written or replaced, and costs no read. `runMoves` spells it out too. */
export function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : '';
}
