import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { Environment } from '../core/host.ts';
import { listOf } from '../core/text.ts';
import { lstatOf, moveFile, removeTree } from '../system/files.ts';
import { inspect } from './changes.ts';
import { digestOfFile } from './digest.ts';
import { mainFileOf, sideFilesOf } from './file-kinds.ts';
import { setAsideFolder } from './layout.ts';
import { readRecord } from './record.ts';
import { copyTogether } from './seeds.ts';

/** What a server has saved in another folder, and is to find at the same paths in its new one. */
export interface CarriedData {
  folder: string;
  data: string[];
  /** The variables by which its entry moves the runner's cache. */
  settings?: Environment;
}

/** Equal for two files with the same content. Nothing for one that is missing. */
export function contentOf(folder: string, path: string): string | undefined {
  return fs.existsSync(join(folder, path))
    ? digestOfFile(fs.realpathSync(join(folder, path)))
    : undefined;
}

/** Those of the paths at which `to` holds other data, as opposed to nothing or the package's own file. */
export function clashes({ folder, data }: CarriedData, to: string): string[] {
  const published = readRecord(to)?.files ?? {};
  return data.filter((path) => {
    const there = contentOf(to, path);
    return there && there !== published[path]?.digest && there !== contentOf(folder, path);
  });
}

/** Copies the data, and leaves the originals. What it would overwrite is moved aside. Returns notes. */
export function carryData(carried: CarriedData, to: string): string[] {
  const { folder, data } = carried;
  const differing = data.filter((path) => contentOf(folder, path) !== contentOf(to, path));
  if (differing.length === 0) return [];
  const displaced = new Set(clashes(carried, to).map(mainFileOf));
  const aside = setAsideFolder(to);
  const work = fs.mkdtempSync(join(to, '.copying-'));
  try {
    for (const together of groupBy(data, mainFileOf)) {
      if (!together.some((path) => differing.includes(path))) continue;
      const unit = mainFileOf(together[0]);
      const copied = copyTo(work, together, folder);
      const obstacle = inspect(to).obstacleTo(unit);
      if (copied.length === 0 || obstacle)
        throw notCopied(join(folder, unit), obstacle && join(to, obstacle));
      // A database must not meet another's log.
      for (const path of displaced.has(unit) ? [unit, ...sideFilesOf(unit)] : []) {
        if (lstatOf(join(to, path))) moveFile(join(to, path), join(aside, path));
      }
      for (const path of copied) moveFile(join(work, path), join(to, path));
    }
  } finally {
    removeTree(work);
  }
  return [
    `Copied ${listOf(differing)} from ${folder} to ${to}. An agent that is running goes on saving to the old place, so restart it now.`,
    ...(displaced.size > 0 ? [`What was there before is now in ${aside}.`] : []),
  ];
}

/** A link stays one: the user may keep the data in a folder that is backed up. */
function copyTo(work: string, paths: string[], folder: string): string[] {
  const links = paths.filter((path) => lstatOf(join(folder, path))?.isSymbolicLink());
  for (const path of links) {
    const link = join(folder, path);
    fs.mkdirSync(dirname(join(work, path)), { recursive: true });
    fs.symlinkSync(resolve(dirname(link), fs.readlinkSync(link)), join(work, path));
  }
  const files = paths.filter((path) => !links.includes(path));
  return [...links, ...copyTogether(new Map(files.map((it) => [it, join(folder, it)])), work)];
}

function notCopied(file: string, obstacle?: string): CodedError {
  const why = obstacle ? `${obstacle} is in its way` : 'it is unreadable, or keeps changing';
  return new CodedError('data-not-copied', `${file} cannot be copied, as ${why}.`, {
    hint: 'The entries were left as they are. Close the agents that run the server, then try again.',
  });
}
