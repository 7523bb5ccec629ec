import { isCollection, isMap, isPair, isScalar, isSeq, type ParsedNode } from 'yaml';
import type { Address, Change } from '../changes.ts';
import { isEmpty, isObject } from '../tree.ts';
import type { Json } from '../types.ts';
import { yamlBlocks } from './blocks.ts';
import { appendItems, indexesWhere, removeItems } from './brackets.ts';
import { nodeFinder } from './find-node.ts';
import { lazily, type Parsed, readValue, type Sources, type Syntax } from './syntax.ts';
import {
  beforeLineEnding,
  deleteLines,
  deletion,
  fillFile,
  insertion,
  lineEnd,
  lineEnding,
  lineStart,
  matchAt,
  runStart,
  type Span,
  type Splice,
  startsLine,
} from './text.ts';
import { parseYaml, readYaml, readYamlFast } from './yaml-read.ts';
import { type Indentation, renderBlock, renderFlow } from './yaml-render.ts';

/** A pair or list item, from its key or dash to the end of its value. */
interface YamlItem extends Span {
  key: string | number;
  node: ParsedNode | null;
  /** Just past its colon or dash. */
  opens: number;
  inFlow: boolean;
}

interface YamlFile {
  text: string;
  eol: string;
  indentation: Indentation;
}

export const syntax: Syntax = {
  blocksOf: yamlBlocks,
  parse(text: string): Parsed {
    const document = lazily(() => parseYaml(text));
    const value = readValue(text, readYamlFast, () => readYaml(text, document()));
    const root = lazily((): YamlItem => {
      const node = document().contents;
      return { key: '', node, start: 0, opens: 0, end: text.length, inFlow: false };
    });
    const file = lazily(() => ({ text, eol: lineEnding(text), indentation: indentationOf(text) }));
    const findNode = nodeFinder<YamlItem>(({ node }) =>
      itemsOf(text, node).map((item) => [item.key, item]),
    );
    return {
      value: value ?? {},
      splicesFor(change: Change, sources: Sources): Splice[] {
        if (value === null && change.kind === 'append') {
          const blocks = change.members.map((member) => renderBlock(member, file().indentation));
          return [fillFile(text, blocks.join('\n'))];
        }
        const item = findNode(root(), change.at);
        return item ? splicesAt(file(), item, change, sources) : [];
      },
      sourceOf(at: Address): string | undefined {
        const item = findNode(root(), at);
        if (!item || item.inFlow) return undefined;
        const lineBreak = new RegExp(`\\r?\\n {0,${columnOf(text, item.start)}}`, 'g');
        return text.slice(item.start, lineEnd(text, item.end)).replace(lineBreak, '\n');
      },
    };
  },
};

function indentationOf(text: string): Indentation {
  const nested = /^[^\s#-].*:[ \t]*(?:#.*)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*( +)[^\s#]/m.exec(text);
  return { width: nested?.[1]?.length ?? 2, lists: !/^( *)[^\s#-].*:\r?\n\1- /m.test(text) };
}

const columnOf = (text: string, at: number): number => at - lineStart(text, at);
const isFlow = (node: ParsedNode | null): boolean => isCollection(node) && Boolean(node.flow);

/** The end of a node, without the trailing comments and line endings that the library includes. */
function endOf(text: string, node: ParsedNode): number {
  const last = isCollection(node) && !node.flow ? node.items.at(-1) : undefined;
  if (last) return endOf(text, (isPair(last) ? (last.value ?? last.key) : last) as ParsedNode);
  const [start, end] = node.range;
  return start === end ? runStart(text, end, ' \t') : beforeLineEnding(text, end);
}

function itemsOf(text: string, parent: ParsedNode | null): YamlItem[] {
  const inFlow = isFlow(parent);
  if (isMap(parent)) {
    return parent.items.map(({ key, value: node }) => ({
      key: String(isScalar(key) ? key.value : key),
      node,
      inFlow,
      start: key.range[0],
      opens: key.range[1] + matchAt(/[ \t]*:/y, text, key.range[1]).length,
      end: endOf(text, node ?? key),
    }));
  }
  if (!isSeq(parent)) return [];
  let previousEnd = parent.range[0];
  return (parent.items as ParsedNode[]).map((node, key) => {
    const dash = previousEnd + matchAt(/(?:\s|#[^\r\n]*)*/y, text, previousEnd).length;
    previousEnd = endOf(text, node);
    const start = inFlow ? node.range[0] : dash;
    return { key, node, inFlow, start, opens: dash + 1, end: previousEnd };
  });
}

function splicesAt(file: YamlFile, item: YamlItem, change: Change, sources: Sources): Splice[] {
  const { text, eol } = file;
  const { node } = item;
  if (change.kind === 'replace') return replace(file, item, change.value);
  if (!isCollection(node)) return [];
  const children = itemsOf(text, node);
  const brackets = { start: node.range[0], end: node.range[1], items: children };

  if (change.kind === 'remove') {
    const removed = indexesWhere(children, ({ key }) => change.keys.has(key));
    return node.flow
      ? removeItems(text, brackets, removed)
      : removeBlocks(text, item, children, removed);
  }
  const blocks = (): string[] =>
    change.members.map(
      (member) => sources.get(member.value) ?? renderBlock(member, file.indentation),
    );
  const last = children.at(-1);
  if (
    !last &&
    !item.inFlow &&
    item.opens > 0 &&
    text.slice(item.opens, item.end).length === ' {}'.length
  ) {
    return openBlock(file, item, blocks());
  }
  if (node.flow || !last) {
    return appendItems(text, brackets, { eol, space: ' ' }, () => change.members.map(renderFlow));
  }
  const column = columnOf(text, last.start);
  const end = lineEnd(text, last.end);
  const deeperComments = new RegExp(`(?:\\r?\\n {${column + 1},}#[^\\r\\n]*)*`, 'y');
  return [
    insertion(end + matchAt(deeperComments, text, end).length, indented(blocks(), eol, column)),
  ];
}

function indented(blocks: string[], eol: string, column: number): string {
  return `\n${blocks.join('\n')}`.replace(
    /\n(?=(.?))/g,
    (_, next) => eol + (next && ' '.repeat(column)),
  );
}

/** Turns `key:` or `key: {}` into a block. A comment on that line stays on it. */
function openBlock(
  { text, eol, indentation }: YamlFile,
  item: YamlItem,
  blocks: string[],
): Splice[] {
  const flush = !indentation.lists && typeof item.key === 'string' && blocks[0]?.startsWith('- ');
  const column = columnOf(text, item.start) + (flush ? 0 : indentation.width);
  return [
    deletion(item.opens, item.end),
    insertion(lineEnd(text, item.end), indented(blocks, eol, column)),
  ];
}

function replace(file: YamlFile, item: YamlItem, value: Json): Splice[] {
  const nested = (isObject(value) || Array.isArray(value)) && !isEmpty(value);
  if (nested && !item.inFlow) {
    const members = Object.entries(value).map(([key, member]) =>
      Array.isArray(value) ? { value: member } : { key, value: member },
    );
    return openBlock(
      file,
      item,
      members.map((member) => renderBlock(member, file.indentation)),
    );
  }
  const start = item.node?.range[0] ?? item.end;
  const inPlace = item.inFlow || (start < item.end && start <= lineEnd(file.text, item.opens));
  const text = renderFlow({ value });
  return [
    inPlace
      ? { start, end: item.end, text }
      : { start: item.opens, end: item.end, text: ` ${text}` },
  ];
}

function removeBlocks(
  text: string,
  parent: YamlItem,
  children: YamlItem[],
  removed: Set<number>,
): Splice[] {
  const firstKept = children.find((_, index) => !removed.has(index));
  const splices = children
    .filter((_, index) => removed.has(index))
    .map((child) =>
      // The first key of a list item shares its line with the dash.
      startsLine(text, child.start)
        ? deleteLines(text, child)
        : deletion(child.start, firstKept?.start ?? child.end),
    );
  if (firstKept || parent.opens === 0) return splices;
  // A bare `key:` is null, which agents reject where they expect a map or a list.
  return [insertion(parent.opens, isSeq(parent.node) ? ' []' : ' {}'), ...splices];
}
