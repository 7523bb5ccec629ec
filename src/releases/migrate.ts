import * as fs from 'node:fs';
import { join } from 'node:path';
import { hardLink, lstatOf, makeLink, moveFile, removeTree } from '../system/files.ts';
import { inspect } from './changes.ts';
import { databaseFinder, isCode, mainFileOf } from './file-kinds.ts';
import { ENVIRONMENT_LINK, RECORD_FILE, type Store, setAsideFolder } from './layout.ts';
import { filesUnder } from './list-files.ts';
import { OWN_CODE, sitePackagesOf } from './python/paths.ts';
import { writeStartHook } from './python/start-hook.ts';
import { ownerOf, RECORD_FORMAT, readRecord, writeRecord } from './record.ts';
import type { Release } from './types.ts';

// Brings a folder that 0.1.0 deployed up to date, once. 0.1.0 refuses the record that this leaves.

/** The record of a deployed folder, which is first migrated if it needs to be. */
export async function migrateFolder(store: Store): Promise<Release | undefined> {
  const found = ownerOf(store.live);
  if (!found || (found.format !== 1 && !found.hasCodeInEnvironment)) return found;
  const environment = found.files[ENVIRONMENT_LINK]?.link;
  const isPython = environment && found.hasCodeInEnvironment && fs.existsSync(environment);
  const files = isPython ? await moveOwnCode(environment, found, store) : {};
  const record = {
    ...found,
    format: RECORD_FORMAT,
    hasCodeInEnvironment: undefined,
    files: { ...found.files, ...files },
  };
  writeRecord(store.live, record);
  return record;
}

/**
 * Moves what a project's modules wrote beside themselves out of its environment and, unless it has
 * been removed, the modules too. Where the folder already has such a file, this one is set aside.
 */
async function moveOwnCode(
  environment: string,
  { source, removed }: Release,
  store: Store,
): Promise<Release['files']> {
  const { ownFiles } = await import('./python/deployed.ts');
  const own = ownFiles(environment, source);
  const [site, target, aside] = [
    sitePackagesOf(environment),
    join(store.live, OWN_CODE),
    setAsideFolder(store.live),
  ];
  writeStartHook(environment, store);
  for (const name of new Set([...own.keys()].map((path) => path.split('/')[0] as string))) {
    const [from, to] = [join(site, name), join(target, name)];
    const stats = lstatOf(from);
    if (!stats || stats.isSymbolicLink()) continue;
    const paths = stats.isDirectory() ? filesUnder(site, name) : [name];
    // A whole folder moves in one step, with the database that a running server has open.
    const moves =
      !removed && !lstatOf(to) ? [name] : paths.filter((it) => !removed || !own.has(it));
    const isTaken = (path: string): boolean => Boolean(lstatOf(join(target, mainFileOf(path))));
    const taken = new Set(moves.filter(isTaken));
    for (const path of moves)
      moveFile(join(site, path), join(taken.has(path) ? aside : target, path));
    if (removed || !stats.isDirectory()) continue;
    // A server that is running goes on using the old path.
    removeTree(from);
    makeLink(to, from);
  }
  return removed
    ? {}
    : Object.fromEntries([...own].map(([path, file]) => [`${OWN_CODE}/${path}`, file]));
}

/** 0.1.0 goes back from a killed swap: meanwhile the server ran from the kept release `before`. */
export function rollBackFormat1(store: Store, swap: { before?: string; touched: string[] }): void {
  const { live } = store;
  const kept = join(store.kept, swap.before ?? 'none');
  const record = readRecord(kept);
  const { obstacleTo, statsOf } = inspect(live);
  const databaseOf = databaseFinder(live);
  const touched = new Set([...swap.touched, record?.entry, RECORD_FILE]);
  for (const path of new Set([...filesUnder(kept), ...swap.touched])) {
    const [from, to] = [join(kept, path), join(live, path)];
    const [saved, present] = [lstatOf(from), statsOf(path)];
    if (obstacleTo(path) || saved?.ino === present?.ino) continue;
    // The server saved this beside its code while it ran from there.
    const isNewer = saved && !isCode(path) && (!present || saved.mtimeMs > present.mtimeMs);
    const isRestored = touched.has(path) && !(present?.isFile() && databaseOf(path));
    if (!isNewer && !isRestored) continue;
    fs.rmSync(to, { force: true });
    if (saved) hardLink(from, to);
  }
  if (!record || record.foundThere) fs.rmSync(join(live, RECORD_FILE), { force: true });
  fs.rmSync(store.swapFile);
  removeTree(kept);
}
