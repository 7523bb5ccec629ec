import { isUtf8 } from 'node:buffer';
import { openDocument } from '../config/document.ts';
import { editDocument } from '../config/edit.ts';
import type { JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import { combine, fragmentsIn, groupByPath, type Piece } from './assemble.ts';
import { byPath, type GeneratedFile, type ReadFile } from './files.ts';
import { joinFragments, mergeJson } from './merge.ts';

export interface Extension {
  files: GeneratedFile[];
  notes: string[];
}

export function fileExists(paths: string[]): CodedError {
  const problem = `${paths.join(', ')} already ${paths.length > 1 ? 'exist' : 'exists'}`;
  return new CodedError('file-exists', `${problem}.`, {
    hint: 'Nothing was written. Choose another name, or move what is there out of the way.',
  });
}

/**
 * The files that change when `pieces` join a project that its owner may have edited.
 * `neighbours` are the pieces that it was made from, which show where a new section belongs.
 */
export async function extend(
  pieces: Piece[],
  read: ReadFile,
  neighbours: Piece[] = [],
): Promise<Extension> {
  const files: GeneratedFile[] = [];
  const notes: string[] = [];
  const inTheWay: string[] = [];
  for (const [path, group] of groupByPath(pieces)) {
    const fresh = combine(path, group);
    const [first] = group;
    const before = read(path);
    if (!before || !first) {
      files.push(fresh);
      continue;
    }
    let content = Buffer.from(fresh.content);
    if (first.kind === 'part') {
      content = await mergedInto(path, before, JSON.parse(content.toString()), notes);
    } else if (first.kind === 'fragment') {
      content = insertedInto(path, before, group, neighbours);
    } else if (first.ifExists === 'keep' || sameText(before, content)) {
      continue;
    } else if (first.ifExists !== 'replace') {
      inTheWay.push(path);
    }
    if (!content.equals(before)) files.push({ path, content, before });
  }
  if (inTheWay.length > 0) throw fileExists(inTheWay);
  return { files: files.sort(byPath), notes };
}

/** Git on Windows checks files out with CRLF. */
function sameText(present: Buffer, fresh: Buffer): boolean {
  return present.toString('latin1').replaceAll('\r\n', '\n') === fresh.toString('latin1');
}

/** Comments, layout and any value that the owner changed stay as they are. */
async function mergedInto(
  path: string,
  before: Buffer,
  part: JsonObject,
  notes: string[],
): Promise<Buffer<ArrayBuffer>> {
  const keys = Object.keys(part).map((key): [string] => [key]);
  const document = await openDocument({ path, format: 'json' }, before, keys);
  const merged = mergeJson(document.value, part, (at, present, wanted) => {
    notes.push(`Kept your ${at.join('.')} in ${path}; ours is ${JSON.stringify(wanted)}.`);
    return present;
  }) as JsonObject;
  const edits = keys.map((key) => ({ path: key, value: merged[key[0]] }));
  return Buffer.concat(editDocument(document, edits)?.bytes ?? [before]);
}

function insertedInto(
  path: string,
  before: Buffer,
  pieces: Piece[],
  neighbours: Piece[],
): Buffer<ArrayBuffer> {
  if (!isUtf8(before) || before.includes(0)) {
    throw new CodedError('bad-encoding', `${path} is not UTF-8 text.`, {
      hint: 'Save it as UTF-8, then run the command again.',
    });
  }
  let text = before.toString();
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const gap = path.endsWith('.md') ? eol : '';
  const section = (fragment: string): string =>
    joinFragments(path, [fragment]).replaceAll('\n', eol);
  const others = fragmentsIn(neighbours.filter((piece) => piece.path === path));

  for (const fragment of fragmentsIn(pieces)) {
    const added = section(fragment.text);
    const lineWith = (lines: string): number => `\n${text}${eol}`.indexOf(`\n${lines}`);
    if (!added.trim() || lineWith(added) >= 0) continue;
    const at = others
      .filter((other) => other.order > fragment.order && other.text.trim())
      .map((other) => lineWith(section(other.text)))
      .find((index) => index >= 0);
    text =
      at === undefined
        ? text + (text.endsWith('\n') ? '' : eol) + gap + added
        : text.slice(0, at) + added + gap + text.slice(at);
  }
  return Buffer.from(text);
}
