import { messageOf } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { ComputedFile } from './addon.ts';
import { assertSafePath, badTemplate, byPath, type GeneratedFile, textOf } from './files.ts';
import { joinFragments, mergeJson } from './merge.ts';
import { render } from './render.ts';

/** One layer's share of a project file: all of it, data to merge, or a section of its text. */
export type Piece = { path: string } & (
  | ({ kind: 'whole' } & ComputedFile)
  | { kind: 'part'; data: unknown }
  | { kind: 'fragment'; order: string; text: string }
);

const PART = /\.part\.json$/;
/** `conf.d` is an ordinary folder; `README.md.d` and `.gitignore.d` name a file. */
const FRAGMENT = /^((?:.*\/)?[^/]*\.[^/]+)\.d\/([^/]+)$/;

/** Reads what a template file's name says about it, and renders it if it asks for that. */
export function toPiece(file: GeneratedFile, variables: { module: string }): Piece {
  const rendered = file.path.endsWith('.hbs');
  const content = rendered ? render(textOf(file.content), variables, file.path) : file.content;
  const path = file.path
    .replace(/\.hbs$/, '')
    .replace(/(^|\/)dot-(?=\w)/g, '$1.')
    .replace(/(?<=^|\/)__module__(?=\/|$)/g, variables.module);
  assertSafePath(path);

  const [, whole, order] = FRAGMENT.exec(path) ?? [];
  if (whole && order) {
    assertSafePath(whole);
    return { kind: 'fragment', path: whole, order, text: textOf(content) };
  }
  if (!PART.test(path)) return { kind: 'whole', path, content, mode: file.mode };
  try {
    return { kind: 'part', path: path.replace(PART, '.json'), data: JSON.parse(textOf(content)) };
  } catch (error) {
    throw badTemplate(`${file.path} is not valid JSON: ${messageOf(error)}`);
  }
}

export function groupByPath(pieces: Piece[]): Map<string, Piece[]> {
  return new Map(groupBy(pieces, ({ path }) => path).map((group) => [group[0].path, group]));
}

export function fragmentsIn(pieces: Piece[]): Extract<Piece, { kind: 'fragment' }>[] {
  return pieces
    .filter((piece) => piece.kind === 'fragment')
    .sort((a, b) => byPath({ path: a.order }, { path: b.order }));
}

/** The one file that these pieces make. No piece ever overwrites another. */
export function combine(path: string, pieces: Piece[]): GeneratedFile {
  const [first] = pieces;
  if (first?.kind === 'whole' && pieces.length === 1) {
    return { path, content: first.content, mode: first.mode };
  }
  if (pieces.every((piece) => piece.kind === 'fragment')) {
    const texts = fragmentsIn(pieces).map(({ text }) => text);
    return { path, content: joinFragments(path, texts) };
  }
  if (!pieces.every((piece) => piece.kind === 'part')) {
    throw badTemplate(`More than one file of the template would become ${path}.`);
  }
  const refuse = (keys: string[]): never => {
    throw badTemplate(`Two parts of ${path} disagree about ${keys.join('.')}.`);
  };
  const data = pieces.reduce<unknown>((all, piece) => mergeJson(all, piece.data, refuse), {});
  return { path, content: `${JSON.stringify(data, null, 2)}\n` };
}

export function assemble(pieces: Piece[]): GeneratedFile[] {
  return [...groupByPath(pieces)].map(([path, group]) => combine(path, group)).sort(byPath);
}
