import { CodedError } from '../core/errors.ts';
import { type Document, openDocument } from './document.ts';
import { Draft } from './draft.ts';
import { type Edited, editDocument, readsAs } from './edit.ts';
import { isEmpty, isObject, sameJson, showPath, valueAt } from './tree.ts';
import type { Edit, FileChange, Json, JsonObject, KeyPath, Patch } from './types.ts';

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

  const exact = await unpatched(document, bytes, change.patch, paths, intended);
  return exact ? { ...edited, bytes: [exact], patch: undefined } : edited;
}

/** The bytes from before `patch`, if it still fits and they then read as intended at `paths`. */
async function unpatched(
  { file }: Document,
  bytes: Buffer,
  patch: Patch | undefined,
  paths: readonly KeyPath[],
  intended: JsonObject,
): Promise<Buffer | undefined> {
  const exact = unpatch(bytes, patch);
  const restored = exact && (await openDocument(file, exact, paths).catch(() => undefined));
  const agrees = (path: KeyPath): boolean =>
    sameJson(valueAt(restored?.value ?? {}, path), valueAt(intended, path));
  return restored && paths.every(agrees) ? exact : undefined;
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
  // An agent that has written to one of these lists may need the others, even if empty.
  const isInUse = change.entries.some(
    ({ path, after, isShared }) => isShared && !sameJson(valueAt(intended, path), after),
  );
  for (const { path, before, after, source, isShared } of change.entries.toReversed()) {
    const current = valueAt(intended, path);
    if (sameJson(current, before)) continue;
    if (isShared && isInUse) {
      const value = revertedItems(current, before, after);
      if (current !== undefined || value.length > 0) apply({ path, value });
      continue;
    }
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

function revertedItems(...lists: (Json | undefined)[]): Json[] {
  const [current = [], before = [], after = []] = lists.map((it) => (Array.isArray(it) ? it : []));
  const has = (list: Json[], item: Json): boolean => list.some((it) => sameJson(it, item));
  return [
    ...current.filter((item) => has(before, item) || !has(after, item)),
    ...before.filter((item) => !has(after, item) && !has(current, item)),
  ];
}

function unpatch(bytes: Buffer, patch: Patch | undefined): Buffer | undefined {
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

/** Brings a removed entry back in its former place, where its edit has the patch of the removal. */
export async function inFormerPlace(
  document: Document,
  bytes: Buffer,
  edits: readonly Edit[],
  edited: Edited,
): Promise<Edited> {
  const { patch } = edits.find((edit) => edit.patch) ?? {};
  const draft = new Draft(document);
  for (const { path, value } of edits) draft.set(path, value);
  // Every neighbour must read as it does now. Only the order in a list may differ.
  const maps = edits.flatMap(({ path }): KeyPath[] => {
    const parent = path.slice(0, -1);
    const siblings = valueAt(draft.root, parent);
    if (!Array.isArray(siblings)) return [parent.length > 0 ? parent : path];
    return siblings.filter(isObject).map(({ name }) => [...parent, { name: String(name) }]);
  });
  const exact = await unpatched(document, bytes, patch, maps, draft.root);
  if (!exact || !patch) return edited;
  const { offset, removed, inserted } = patch;
  return {
    ...edited,
    bytes: [exact],
    patch: { fileSize: exact.length, offset, removed: inserted, inserted: removed },
  };
}
