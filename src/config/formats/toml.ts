import { parse, TomlError } from 'smol-toml';
import type { AST } from 'toml-eslint-parser';
import type { Address, Change, Member } from '../changes.ts';
import { toJson } from '../tree.ts';
import type { Json } from '../types.ts';
import { tomlBlocks } from './blocks.ts';
import { appendItems, type Brackets, indexesWhere, removeItems } from './brackets.ts';
import { ConfigSyntaxError, lazily, type Parsed, type Sources, type Syntax } from './syntax.ts';
import {
  beforeLineEnding,
  deleteLines,
  indentOfLine,
  insertion,
  lineEnd,
  lineEnding,
  matchAt,
  runStart,
  type Splice,
} from './text.ts';
import { type Content, itemsOf, keysOf, type Outline, outlineOf, spanOf } from './toml-outline.ts';
import { isTables, renderInline, renderMember, renderSection } from './toml-render.ts';

/** Servers get a `[header]` each; the tables inside one stay on its lines. */
const SECTION_DEPTH = 2;
/** Comment lines that close a table rather than introduce the next. */
const CLOSING_COMMENTS = /(?:\r?\n[ \t]*#[^\r\n]*)+(?=\r?\n[ \t]*\r?\n|\s*$)/y;

export const syntax: Syntax = {
  dropsEmptyMaps: true,
  blocksOf: tomlBlocks,
  parse(text: string): Parsed {
    const root = lazily(() => outlineOf(text));
    /** The outlines from the root down to `at`. */
    const outlinesTo = (at: Address): Outline[] => {
      const outlines = [root()];
      for (const key of at) outlines.push(outlines.at(-1)?.children.get(key) as Outline);
      return outlines;
    };
    return {
      value: read(text),
      splicesFor: (change, sources) => splicesFor(text, outlinesTo(change.at), change, sources),
      sourceOf(at: Address): string | undefined {
        const { parts } = outlinesTo(at).at(-1) as Outline;
        if (!parts.every(isSection)) return undefined;
        const sections = parts.map(({ range }) => text.slice(range[0], lineEnd(text, range[1])));
        return sections.join('\n\n');
      },
    };
  },
};

function read(text: string): Json {
  try {
    return toJson(parse(text, { integersAsBigInt: 'asNeeded' }));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold credentials.
    const [reason = ''] = error.message.replace('Invalid TOML document: ', '').split('\n');
    throw new ConfigSyntaxError(reason, error.line, error.column);
  }
}

function isSection(part: AST.TOMLNode): part is AST.TOMLTable {
  return part.type === 'TOMLTable';
}

function bracketsOf(content: Content): Brackets {
  return { ...spanOf(content), items: itemsOf(content).map(spanOf) };
}

function splicesFor(text: string, outlines: Outline[], change: Change, sources: Sources): Splice[] {
  const target = outlines.at(-1) as Outline;
  if (change.kind === 'replace') {
    return target.content ? [{ ...spanOf(target.content), text: renderInline(change.value) }] : [];
  }
  const inlineDepth = outlines.findLastIndex((outline) => outline.content);
  const inline = outlines[inlineDepth]?.content;

  if (change.kind === 'remove') {
    const parts = new Set([...change.keys].flatMap((key) => target.children.get(key)?.parts ?? []));
    if (!inline) return [...parts].map((part) => removePart(text, part));
    const removed = indexesWhere(itemsOf(inline), (item) => parts.has(item));
    return removeItems(text, bracketsOf(inline), removed);
  }

  if (!inline) return appendToTable(text, target, change.at, change.members, sources);
  const items = change.members.map((member) => renderMember(member, change.at.slice(inlineDepth)));
  return appendItems(text, bracketsOf(inline), { eol: lineEnding(text), space: ' ' }, () => items);
}

function removePart(text: string, part: AST.TOMLNode): Splice {
  const lines = deleteLines(text, spanOf(part));
  return isSection(part) ? { ...lines, start: beforeLineEnding(text, lines.start) } : lines;
}

function appendToTable(
  text: string,
  table: Outline,
  at: Address,
  members: Member[],
  sources: Sources,
): Splice[] {
  if (members.every(({ key }) => key === undefined)) {
    const items = members.map(({ value }) => value);
    return [appendSections(text, table, [renderSection(at, items, sources)])];
  }
  const getsSection = ({ value }: Member): boolean => at.length < SECTION_DEPTH && isTables(value);
  const fields = members.filter((member) => !getsSection(member));
  const sections = members
    .filter(getsSection)
    .map(({ key = '', value }) => renderSection([...at, key], value, sources));

  const lines = fields.length > 0 ? appendLines(text, table, at, fields) : [];
  if (!lines) {
    const own = Object.fromEntries(fields.map(({ key, value }) => [key, value]));
    sections.unshift(renderSection(at, own, sources));
  }
  if (sections.length === 0) return lines ?? [];
  return [...(lines ?? []), appendSections(text, at.length > 0 ? table : undefined, sections)];
}

/** Returns nothing if the file has only the table's sub-tables, so there is nowhere to add a line. */
function appendLines(
  text: string,
  table: Outline,
  at: Address,
  fields: Member[],
): Splice[] | undefined {
  const eol = lineEnding(text);
  const dotted = table.parts.findLast((part) => part.type === 'TOMLKeyValue');
  const anchor = table.section?.body.at(-1) ?? table.section ?? dotted;
  if (!anchor) {
    return at.length > 0
      ? undefined
      : [insertion(0, fields.map((field) => renderMember(field) + eol).join(''))];
  }
  const owner = dotted?.parent;
  const ownerDepth = owner && isSection(owner) ? owner.resolvedKey.length : 0;
  const prefix = dotted ? keysOf(dotted).slice(0, at.length - ownerDepth) : [];
  const lead = eol + indentOfLine(text, anchor.range[0]);
  const lines = fields.map((field) => lead + renderMember(field, prefix));
  return [insertion(lineEnd(text, anchor.range[1]), lines.join(''))];
}

/** Beside the parent's other sections, or else at the end of the file. */
function appendSections(text: string, parent: Outline | undefined, sections: string[]): Splice {
  const block = sections.join('\n\n');
  const inFileEndings = (lines: string): string => lines.replace(/(?<!\r)\n/g, lineEnding(text));
  const contentEnd = runStart(text, text.length, ' \t\r\n');
  if (contentEnd === 0) return insertion(0, inFileEndings(`${block}\n`));
  const end = lineEnd(text, parent?.parts.findLast(isSection)?.range[1] ?? contentEnd);
  const at = end + matchAt(CLOSING_COMMENTS, text, end).length;
  return insertion(at, inFileEndings(`\n\n${block}`));
}
