import { CodedError } from '../core/errors.ts';
import { type Address, changesBetween } from './changes.ts';
import { type Document, FOLDED, openDocument } from './document.ts';
import { Draft } from './draft.ts';
import { positionsNear } from './formats/excerpt.ts';
import type { Positions, Sources } from './formats/syntax.ts';
import { applySplices, type Splice } from './formats/text.ts';
import { childOf, isEmpty, isObject, sameJson, showPath, toJson, valueAt } from './tree.ts';
import type {
  Edit,
  EntryChange,
  FileChange,
  Format,
  Json,
  JsonObject,
  KeyPath,
  Patch,
} from './types.ts';

/** Past this, undo works entry by entry alone, and the journal stays small. */
const LONGEST_PATCH = 64 * 1024;

export interface Edited extends Pick<FileChange, 'entries' | 'createdPaths' | 'patch'> {
  bytes: Buffer[];
}

/** The document's bytes after the edits, proved to read back as intended. Nothing if no change. */
export function editDocument(document: Document, edits: readonly Edit[]): Edited | undefined {
  const draft = new Draft(document);
  const { root: intended, createdPaths } = draft;
  const paths = edits.map(({ path }) => path);
  const near = positionsNear(document.syntax, document.text, paths) ?? document.parsed;
  const entries: EntryChange[] = [];
  const sources: Sources = new Map();
  for (const { path, value, source, isShared } of edits) {
    const before = valueAt(intended, path);
    const after = value === undefined ? undefined : toJson(value);
    if (sameJson(before, after)) continue;
    draft.set(path, after);
    if (source && isObject(after)) sources.set(after, source);
    entries.push({
      path,
      before,
      after,
      source: after === undefined ? sourceAt(near, document.value, path) : undefined,
      ...(isShared && { isShared }),
    });
  }
  for (const path of edits.flatMap(({ prunes = [] }) => prunes).reverse()) {
    if (isEmpty(valueAt(intended, path))) draft.set(path, undefined);
  }
  if (sameJson(document.value, intended)) return undefined;

  // An excerpt may be cut badly, and an entry's old text may not suit the place it returns to.
  const text =
    rewrite(document, intended, sources, paths) ?? rewrite(document, intended, new Map());
  if (text === undefined) {
    const names = entries.map(({ path }) => showPath(path)).join(', ');
    const message = `Cannot change ${names} in ${document.file.path} and leave the rest as it is.`;
    throw new CodedError('unsafe-edit', message, {
      hint: 'The file was left as it is. Edit it by hand, or write that entry plainly: no YAML anchors or aliases, and LF or CRLF line endings.',
    });
  }
  const bytes = document.unfold(text);
  return { bytes, entries, createdPaths, patch: patchBetween(document, text, sizeOf(bytes)) };
}

/** A whole document that holds just this value, to show what an entry looks like in a format. */
export async function renderAt(format: Format, path: KeyPath, value: Json): Promise<string> {
  const blank = await openDocument({ path: '', format }, Buffer.alloc(0), [path]);
  return Buffer.concat(editDocument(blank, [{ path, value }])?.bytes ?? []).toString();
}

function sourceAt(positions: Positions, value: Json, path: KeyPath): string | undefined {
  const entry = valueAt(value, path);
  if (!isObject(entry)) return undefined;
  const address: Address = path.map((step, index) => {
    if (typeof step === 'string') return step;
    const list = valueAt(value, path.slice(0, index)) as Json[];
    return list.indexOf(childOf(list, step) as Json);
  });
  try {
    return positions.sourceOf(address);
  } catch {
    // The entry can still come back from its value.
    return undefined;
  }
}

/** Removals go in a pass of their own, so that no two splices compete for one comma or line. */
function rewrite(
  document: Document,
  intended: JsonObject,
  sources: Sources,
  near?: KeyPath[],
): string | undefined {
  const changes = changesBetween(document.value, intended);
  let { text, parsed } = document;
  try {
    for (const removing of [false, true]) {
      const positions = (near && positionsNear(document.syntax, text, near)) ?? parsed;
      const splices: Splice[] = changes
        .filter(({ kind }) => (kind === 'remove') === removing)
        .flatMap((change) => positions.splicesFor(change, sources));
      if (splices.length === 0) continue;
      text = applySplices(text, splices);
      parsed = document.syntax.parse(text);
    }
  } catch {
    return undefined;
  }
  const foldsKept = text.split(FOLDED).length === document.text.split(FOLDED).length;
  return foldsKept && readsAs(document, parsed.value, intended) ? text : undefined;
}

export function readsAs(
  { syntax }: Document,
  actual: Json | undefined,
  intended: Json | undefined,
): boolean {
  if (sameJson(actual, intended)) return true;
  return (
    Boolean(syntax.dropsEmptyMaps) &&
    sameJson(withoutEmptyMaps(actual ?? {}), withoutEmptyMaps(intended ?? {}))
  );
}

function withoutEmptyMaps(value: Json): Json {
  if (!isObject(value)) return value;
  const fields = Object.entries(value).map(
    ([key, field]) => [key, withoutEmptyMaps(field)] as const,
  );
  return Object.fromEntries(fields.filter(([, field]) => !isEmpty(field)));
}

function sizeOf(chunks: Buffer[]): number {
  return chunks.reduce((size, chunk) => size + chunk.length, 0);
}

function patchBetween(
  { text: old, unfold }: Document,
  text: string,
  fileSize: number,
): Patch | undefined {
  const shorter = Math.min(old.length, text.length);
  let head = 0;
  while (head < shorter && old[head] === text[head]) head++;
  let tail = 0;
  while (tail < shorter - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  // Neither end may cut a character in two.
  if (/[\ud800-\udbff]/.test(old.charAt(head - 1))) head--;
  if (/[\udc00-\udfff]/.test(old.charAt(old.length - tail))) tail--;

  const removed = old.slice(head, old.length - tail);
  const inserted = text.slice(head, text.length - tail);
  const changed = removed + inserted;
  if (changed.length > LONGEST_PATCH || /[\ud800-\udfff]/u.test(changed)) return undefined;
  return { fileSize, offset: sizeOf(unfold(old.slice(0, head))), removed, inserted };
}
