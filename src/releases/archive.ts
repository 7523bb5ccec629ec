import { closeSync, fchmodSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { type Entry, openPromise, type ZipFile } from 'yauzl';
import { CodedError, messageOf, systemCode } from '../core/errors.ts';
import { parentsOf } from '../core/paths.ts';
import { emptyListing, type Listing, MOST_BYTES, MOST_FILES } from './list-files.ts';

/** Absolute, upward, on a drive or in a stream, by the rules of any system. */
const ESCAPING = /^[\\/]|[:\0]|(^|[\\/])\.[. ]+([\\/]|$)/;
/** `#!`, ELF and Mach-O, for a zip file made on Windows, which records no modes. */
export const EXECUTABLE = /^(2321|7f454c46|c[ef]faedfe|cafebabe)/;
/** Writing fails so when one name is both a file and a folder, or no system could have it. */
const BAD_NAME = /^(EEXIST|EISDIR|ENOTDIR|ENAMETOOLONG)$/;
const LARGEST_READ = 4 * 2 ** 20;
const AT_ONCE = 8;

export function badBundle(file: string, reason: string): CodedError {
  return new CodedError('bad-bundle', `Cannot use ${file}: ${reason}.`, {
    hint: 'Download it again, or ask its author for a corrected bundle.',
  });
}

/** A bundle's names, and its manifest.json. */
export function readBundle(file: string): Promise<{ names: Set<string>; manifest: string }> {
  return withArchive(file, async (zip, entries) => {
    const entry = entries.get('manifest.json');
    if (!entry) throw badBundle(file, 'it has no manifest.json');
    if (entry.uncompressedSize > LARGEST_READ) {
      throw badBundle(file, 'its manifest.json is larger than 4 MB');
    }
    const bytes = await buffer(checked(zip, entry, file));
    return { names: new Set(entries.keys()), manifest: new TextDecoder().decode(bytes) };
  });
}

/** Links come out as plain files. */
export function unpackBundle(file: string, folder: string, signal?: AbortSignal): Promise<Listing> {
  return withArchive(file, async (zip, entries) => {
    const listing = emptyListing();
    const queue = entries.entries();
    async function extract(): Promise<void> {
      for (const [name, entry] of queue) {
        signal?.throwIfAborted();
        const path = posix.normalize(name);
        if (name.endsWith('/')) listing.folders.push(path.slice(0, -1));
        else {
          listing.contents.set(path, join(folder, path));
          await write(checked(zip, entry, file), entry, join(folder, path)).catch((error) => {
            const isName = BAD_NAME.test(systemCode(error) ?? '');
            throw isName ? badBundle(file, `no file can be written at ${name}`) : error;
          });
        }
      }
    }
    const outcomes = await Promise.allSettled(Array.from({ length: AT_ONCE }, extract));
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    const filled = new Set(['.', ...[...listing.contents.keys()].flatMap(parentsOf)]);
    return { ...listing, folders: listing.folders.filter((path) => !filled.has(path)) };
  });
}

async function write(chunks: AsyncIterable<Buffer>, entry: Entry, target: string): Promise<void> {
  mkdirSync(dirname(target), { recursive: true });
  const descriptor = openSync(target, 'w', 0o644);
  let start: string | undefined;
  try {
    for await (const chunk of chunks) {
      start ??= chunk.toString('hex', 0, 4);
      writeFileSync(descriptor, chunk);
    }
    const runs = (entry.externalFileAttributes >>> 16) & 0o100 || EXECUTABLE.test(start ?? '');
    if (runs) fchmodSync(descriptor, 0o755);
  } finally {
    closeSync(descriptor);
  }
}

/** yauzl holds each file to its declared size, and leaves its checksum to us. */
async function* checked(zip: ZipFile, entry: Entry, file: string): AsyncGenerator<Buffer> {
  let checksum = 0;
  try {
    for await (const chunk of await zip.openReadStreamPromise(entry)) {
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
  } catch {
    checksum = -1;
  }
  if (checksum !== entry.crc32) throw badBundle(file, `${entry.fileName} is damaged`);
}

/** Opens a zip file, and checks its names and sizes before `work` gets any of it. */
async function withArchive<T>(
  file: string,
  work: (zip: ZipFile, entries: Map<string, Entry>) => Promise<T>,
): Promise<T> {
  const unreadable = (error: unknown): never => {
    if (error instanceof CodedError) throw error;
    const escaping = /^(?:absolute|invalid relative) path: (.*)/s.exec(messageOf(error))?.[1];
    if (escaping) throw badBundle(file, `${escaping} would be written outside its folder`);
    throw badBundle(file, `it cannot be read as a zip file (${messageOf(error)})`);
  };
  const zip = await openPromise(file, { autoClose: false }).catch(unreadable);
  try {
    return await work(zip, await entriesOf(zip, file).catch(unreadable));
  } finally {
    zip.close();
  }
}

async function entriesOf(zip: ZipFile, file: string): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  let [packed, unpacked] = [0, 0];
  for await (const entry of zip.eachEntry()) {
    const { fileName, compressedSize, uncompressedSize } = entry;
    if (ESCAPING.test(fileName)) {
      throw badBundle(file, `${fileName} would be written outside its folder`);
    }
    packed += compressedSize;
    unpacked += Math.max(compressedSize, uncompressedSize);
    if (zip.entryCount > MOST_FILES || unpacked > MOST_BYTES) {
      throw badBundle(file, 'it expands to over 100,000 files or 1 GB');
    }
    if (packed > zip.fileSize) throw badBundle(file, 'its files overlap');
    entries.set(fileName, entry);
  }
  return entries;
}
