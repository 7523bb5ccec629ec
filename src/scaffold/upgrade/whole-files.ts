import type { GeneratedFile, ReadFile } from '../files.ts';
import type { Assembly } from './assembly.ts';
import { digestOf, type GenerationRecord } from './record.ts';

/** A file of the project as it is now. */
export interface PresentFile {
  path: string;
  before: Buffer;
}

export interface FileChanges {
  files: GeneratedFile[];
  removed: PresentFile[];
  /** Plumbing that is not as we wrote it. It is among the other two as well. */
  edited: PresentFile[];
  /** Starters that stay as their owner has them, though ours has changed. */
  kept: string[];
}

export function wholeFileChanges(
  base: GenerationRecord,
  { record, contents }: Assembly,
  read: ReadFile,
): FileChanges {
  const changes: FileChanges = { files: [], removed: [], edited: [], kept: [] };
  const written = { ...base.plumbing, ...base.starters };
  const wanted = { ...record.plumbing, ...record.starters };
  for (const path of Object.keys({ ...written, ...wanted }).sort()) {
    const content = contents.get(path);
    // It is still generated, but no longer as a whole file of ours.
    if (content !== undefined && !wanted[path]) continue;
    const isPlumbing = path in (wanted[path] ? record : base).plumbing;
    const before = read(path);
    if (!before) {
      // A starter that was deleted stays deleted.
      if (content !== undefined && (isPlumbing || !written[path])) {
        changes.files.push({ path, content });
      }
      continue;
    }
    const digest = digestOf(before);
    if (digest === wanted[path]) continue;
    if (digest !== written[path]) {
      if (!isPlumbing) {
        if (wanted[path] !== written[path]) changes.kept.push(path);
        continue;
      }
      changes.edited.push({ path, before });
    }
    if (content === undefined) changes.removed.push({ path, before });
    else changes.files.push({ path, content, before });
  }
  return changes;
}
