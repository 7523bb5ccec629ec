import * as fs from 'node:fs';
import { CodedError } from '../core/errors.ts';
import { followLinks, writeAtomically } from '../system/atomic-write.ts';
import { firstMissingFolder, removeEmptyFolders } from '../system/files.ts';
import { withLock } from '../system/lock.ts';
import { type Document, DocumentCache } from './document.ts';
import { type Edited, editDocument } from './edit.ts';
import { assertWritable, isUnchanged, readSnapshot, type Snapshot } from './snapshot.ts';
import { valueAt } from './tree.ts';
import type { ConfigFile, ConfigView, Edit, FileChange, KeyPath, WriteOptions } from './types.ts';

const ATTEMPTS = 10;
const OWNER_BITS = 0o700;

/** Reads what lies at or under `paths`. The whole file must be valid. */
export async function readConfig(
  file: ConfigFile,
  paths: readonly KeyPath[],
  documents = new DocumentCache(),
): Promise<ConfigView> {
  const snapshot = readSnapshot(file.path);
  return viewOf(await documents.open(file, snapshot.bytes, paths), snapshot);
}

/**
 * Applies the edits that `decide` makes of the file as it is under the lock. They must lie at or
 * under `paths`. `decide` runs again if an agent that takes no lock writes in between.
 */
export function editConfig(
  file: ConfigFile,
  paths: readonly KeyPath[],
  decide: (view: ConfigView) => readonly Edit[] | Promise<readonly Edit[]>,
  options: WriteOptions = {},
  documents = new DocumentCache(),
): Promise<FileChange | undefined> {
  return transact(file, options, async (snapshot) => {
    const document = await documents.open(file, snapshot.bytes, paths);
    const edits = await decide(viewOf(document, snapshot));
    const edited = editDocument(document, edits);
    if (!edited || !edits.some(({ patch }) => patch)) return edited;
    return (await import('./revert.ts')).inFormerPlace(document, snapshot.bytes, edits, edited);
  });
}

/** Takes back one write, entry by entry. Throws `undo-conflict` if an entry has changed since. */
export async function revertConfig(
  change: FileChange,
  options: WriteOptions = {},
): Promise<FileChange | undefined> {
  const { revertDocument } = await import('./revert.ts');
  const reverted = await transact(change.file, options, async ({ bytes }) => {
    const edited = await revertDocument(bytes, change);
    const unwanted =
      change.createdFile && /^[\s{}]*$/.test(Buffer.concat(edited?.bytes ?? []).toString());
    return edited && { ...edited, deletesFile: unwanted };
  });
  if (change.createdFolder && !options.dryRun)
    removeEmptyFolders(change.file.path, change.createdFolder);
  return reverted;
}

function viewOf({ value, quirks }: Document, { stats }: Snapshot): ConfigView {
  return { exists: Boolean(stats), get: (path) => valueAt(value, path), quirks };
}

type Rewrite = (snapshot: Snapshot) => Promise<(Edited & { deletesFile?: boolean }) | undefined>;

async function transact(
  file: ConfigFile,
  options: WriteOptions,
  rewrite: Rewrite,
): Promise<FileChange | undefined> {
  const { path } = file;
  const createdFolder = firstMissingFolder(path);

  async function attempt(): Promise<FileChange | undefined> {
    for (let tries = 0; tries < ATTEMPTS; tries++) {
      const snapshot = readSnapshot(path);
      const edited = await rewrite(snapshot);
      if (!edited) return undefined;
      assertWritable(path, snapshot);
      const { bytes, deletesFile, ...record } = edited;
      const change = { file, ...record, createdFile: !snapshot.stats, createdFolder };
      if (options.dryRun) return change;

      await options.beforeWrite?.(change);
      const stillWanted = (): boolean => isUnchanged(path, snapshot);
      const mode = modeFor(snapshot, options);
      const done = deletesFile
        ? deleteIf(path, stillWanted)
        : writeAtomically(path, bytes, { mode, stillWanted });
      if (done) return change;
    }
    throw new CodedError('config-busy', `Another program keeps rewriting ${path}.`, {
      hint: 'The file was left as that program wrote it. Close it, then run the command again.',
    });
  }

  if (options.dryRun) return attempt();
  try {
    return await withLock(path, attempt, options.signal);
  } finally {
    // An empty folder made only for the lock would pass for an installed agent.
    if (createdFolder) removeEmptyFolders(path, createdFolder);
  }
}

function deleteIf(path: string, stillWanted: () => boolean): boolean {
  if (!stillWanted()) return false;
  fs.unlinkSync(followLinks(path));
  return true;
}

function modeFor({ stats }: Snapshot, { newFileMode = 0o600, ownerOnly }: WriteOptions): number {
  return (stats?.mode ?? newFileMode) & (ownerOnly ? OWNER_BITS : 0o7777);
}
