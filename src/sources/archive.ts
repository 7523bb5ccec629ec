import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { type UnzipFileInfo, unzipSync } from 'fflate';
import { CodedError, messageOf, systemCode } from '../core/errors.ts';
import { MOST_BYTES, MOST_FILES } from '../releases/files.ts';

const BATCH_BYTES = 64 * 2 ** 20;
/** Absolute, upward, on a drive or in a stream, by the rules of any system. */
const ESCAPING = /^[\\/]|[:\0]|(^|[\\/])\.[. ]+([\\/]|$)/;
/** `#!`, ELF and Mach-O, for a zip file made on Windows, which records no modes. */
const EXECUTABLE = /^(2321|7f454c46|c[ef]faedfe|cafebabe)/;

/** Writing fails so when one name is both a file and a folder, or no system could have it. */
const BAD_NAME = /^(EEXIST|EISDIR|ENOTDIR|ENAMETOOLONG)$/;

/** A zip file whose names and sizes have been checked. Links come out as plain files. */
export interface Archive {
  has(name: string): boolean;
  /** Nothing for a file of 4 MB or more. */
  read(name: string): Uint8Array | undefined;
  extractTo(folder: string): void;
}

export function badBundle(file: string, reason: string): CodedError {
  return new CodedError('bad-bundle', `Cannot use ${file}: ${reason}.`, {
    hint: 'Download it again, or ask its author for a corrected bundle.',
  });
}

export function openArchive(file: string): Archive {
  if (fs.statSync(file).size > MOST_BYTES) throw badBundle(file, 'it is larger than 1 GB');
  const bytes = fs.readFileSync(file);
  // fflate gives each file a buffer of its declared size and no more, so sizes can be trusted.
  const unzip = (filter: (entry: UnzipFileInfo) => boolean): Record<string, Uint8Array> => {
    try {
      return unzipSync(bytes, { filter });
    } catch (error) {
      throw error instanceof CodedError
        ? error
        : badBundle(file, `it cannot be read as a zip file (${messageOf(error)})`);
    }
  };

  const files = new Map<string, { batch: number; checksum?: number; executable: boolean }>();
  const checksums = checksumsIn(bytes);
  let [count, packed, unpacked] = [0, 0, 0];
  unzip(({ name, size, originalSize, attrs }) => {
    if (ESCAPING.test(name)) throw badBundle(file, `${name} would be written outside its folder`);
    count += 1;
    packed += size;
    unpacked += Math.max(size, originalSize);
    if (count > MOST_FILES || unpacked > MOST_BYTES)
      throw badBundle(file, 'it expands to over 100,000 files or 1 GB');
    if (packed > bytes.length) throw badBundle(file, 'its files overlap');
    const batch = Math.floor(unpacked / BATCH_BYTES);
    const checksum = checksums.next().value;
    const executable = ((attrs >>> 16) & 0o100) !== 0;
    if (!/[\\/]$/.test(name)) files.set(name, { batch, checksum, executable });
    return false;
  });

  function extract(name: string, data: Uint8Array, folder: string): void {
    const { checksum, executable } = files.get(name) ?? {};
    if (crc32(data) !== checksum) throw badBundle(file, `${name} is damaged`);
    const target = join(folder, ...name.split(/[\\/]/));
    const runs = executable || EXECUTABLE.test(Buffer.from(data.subarray(0, 4)).toString('hex'));
    try {
      fs.mkdirSync(dirname(target), { recursive: true });
      fs.writeFileSync(target, data, { mode: runs ? 0o755 : 0o644 });
    } catch (error) {
      const isName = BAD_NAME.test(systemCode(error) ?? '');
      throw isName ? badBundle(file, `no file can be written at ${name}`) : error;
    }
  }

  return {
    has: (name) => files.has(name),
    read: (wanted) =>
      unzip(({ name, originalSize }) => name === wanted && originalSize < 2 ** 22)[wanted],
    extractTo(folder): void {
      for (const wanted of new Set([...files.values()].map(({ batch }) => batch))) {
        const batch = unzip(({ name }) => files.get(name)?.batch === wanted);
        for (const [name, data] of Object.entries(batch)) extract(name, data, folder);
      }
    },
  };
}

/** Each entry's CRC-32 from the central directory, in order. fflate neither checks nor gives them. */
function* checksumsIn(zip: Buffer): Generator<number, undefined> {
  const end = zip.lastIndexOf('PK\x05\x06', -22);
  const isZip64 = zip.toString('latin1', end - 20, end - 16) === 'PK\x06\x07';
  let at = zip.readUInt32LE(isZip64 ? zip.readUInt32LE(end - 12) + 48 : end + 16);
  for (;;) {
    yield zip.readUInt32LE(at + 16);
    // The fixed fields, and then a name, extra fields and a comment.
    at += 46 + zip.readUInt16LE(at + 28) + zip.readUInt16LE(at + 30) + zip.readUInt16LE(at + 32);
  }
}
