import { CodedError } from '../core/errors.ts';
import { type Document, openDocument } from './document.ts';
import { Draft } from './draft.ts';
import { type Edited, editDocument, readsAs } from './edit.ts';
import { isEmpty, sameJson, showPath, valueAt } from './tree.ts';
import type { Edit, FileChange, JsonObject, KeyPath } from './types.ts';

/** Puts each entry back as it was and keeps everything else. Nothing if they already are. */
export async function revertDocument(
  bytes: Buffer,
  change: FileChange,
): Promise<Edited | undefined> {
  const paths = change.entries.map(({ path }) => path);
  const document = await openDocument(change.file, bytes, paths);
  const { edits, intended } = inverseOf(document, change);
  const edited = editDocument(document, edits);
  if (!edited) return undefined;

  const exact = unpatch(bytes, change);
  const restored = exact && (await openDocument(change.file, exact, paths).catch(() => undefined));
  const agrees = (path: KeyPath): boolean =>
    sameJson(valueAt(restored?.value ?? {}, path), valueAt(intended, path));
  if (!exact || !restored || !paths.every(agrees)) return edited;
  return { ...edited, bytes: [exact], patch: undefined };
}

function inverseOf(
  document: Document,
  change: FileChange,
): { edits: Edit[]; intended: JsonObject } {
  const draft = new Draft(document);
  const intended = draft.root;
  const edits: Edit[] = [];
  const apply = (edit: Edit): void => {
    edits.push(edit);
    draft.set(edit.path, edit.value);
  };
  for (const { path, before, after, source } of change.entries.toReversed()) {
    const current = valueAt(intended, path);
    if (sameJson(current, before)) continue;
    if (!readsAs(document, current, after)) {
      const message = `${showPath(path)} in ${change.file.path} has been changed since.`;
      throw new CodedError('undo-conflict', message, {
        hint: 'Undoing would lose that change. Edit the entry by hand, or remove and register it.',
      });
    }
    apply({ path, value: before, source });
  }
  for (const path of change.createdPaths.toReversed()) {
    if (isEmpty(valueAt(intended, path))) apply({ path, value: undefined });
  }
  return { edits, intended };
}

function unpatch(bytes: Buffer, { patch }: FileChange): Buffer | undefined {
  if (patch?.fileSize !== bytes.length) return undefined;
  const inserted = Buffer.from(patch.inserted);
  const end = patch.offset + inserted.length;
  if (!inserted.equals(bytes.subarray(patch.offset, end))) return undefined;
  return Buffer.concat([
    bytes.subarray(0, patch.offset),
    Buffer.from(patch.removed),
    bytes.subarray(end),
  ]);
}
