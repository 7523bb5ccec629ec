import { type Node, type ParseError, parseTree } from 'jsonc-parser';
import type { Address, Change, Member } from '../changes.ts';
import { VERBATIM } from '../tree.ts';
import type { Json } from '../types.ts';
import { appendItems, type Brackets, indexesWhere, type Layout, removeItems } from './brackets.ts';
import { nodeFinder } from './find-node.ts';
import {
  lazily,
  type Parsed,
  readValue,
  type Sources,
  type Syntax,
  syntaxErrorAfter,
} from './syntax.ts';
import { fillFile, indentOfLine, lineEnding, type Span, type Splice, startsLine } from './text.ts';

const WRAPPED_VERBATIM = /\{\s*"\\u0000verbatim":\s*"([^"]*)"\s*\}/g;

const spanOf = ({ offset, length }: Node): Span => ({ start: offset, end: offset + length });
const childrenOf = (node: Node): Node[] => node.children ?? [];
const keyOf = (child: Node, index: number): string | number =>
  child.type === 'property' ? childrenOf(child)[0]?.value : index;
const valueNode = (child: Node): Node =>
  child.type === 'property' ? (childrenOf(child)[1] as Node) : child;

export const syntax: Syntax = {
  parse(text: string): Parsed {
    const tree = lazily(() => treeOf(text));
    const layout = lazily(() => layoutOf(text, tree() as Node));
    const findNode = nodeFinder<Node>((node) =>
      childrenOf(node).map((child, index) => [keyOf(child, index), valueNode(child)]),
    );
    return {
      value: readValue(text, JSON.parse, () => read(text, tree())),
      splicesFor(change: Change, sources: Sources): Splice[] {
        const node = findNode(tree(), change.at);
        return node
          ? splicesAt(text, node, layout(), change, sources)
          : fillEmptyFile(text, change);
      },
      sourceOf(at: Address): string | undefined {
        const member = findNode(tree(), at)?.parent;
        if (member?.type !== 'property') return undefined;
        return text.slice(member.offset, member.offset + member.length);
      },
    };
  },
};

/** Nothing for a file that is blank or holds only comments. */
function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw syntaxErrorAfter(text.slice(0, errors[0].offset), 'unexpected text');
  return root;
}

function read(text: string, node: Node | undefined): Json {
  if (!node) return {};
  if (node.type === 'array') return childrenOf(node).map((item) => read(text, item));
  if (node.type === 'object') {
    // Of two equal keys the last counts, as in every agent.
    return Object.fromEntries(
      childrenOf(node).map((child, index) => [keyOf(child, index), read(text, valueNode(child))]),
    );
  }
  const inexact = node.type === 'number' && Math.abs(node.value) > Number.MAX_SAFE_INTEGER;
  return inexact ? { [VERBATIM]: text.slice(node.offset, node.offset + node.length) } : node.value;
}

function layoutOf(text: string, root: Node): Layout {
  const eol = lineEnding(text);
  const members = childrenOf(root);
  const firstOnLine = members.find((member) => startsLine(text, member.offset));
  if (firstOnLine) return { eol, space: ' ', unit: indentOfLine(text, firstOnLine.offset) || '  ' };
  if (members.length === 0) return { eol, space: ' ', unit: '  ' };
  return { eol, space: /[,:] /.test(text) ? ' ' : '' };
}

function fillEmptyFile(text: string, change: Change): Splice[] {
  if (change.kind !== 'append') return [];
  const root = Object.fromEntries(change.members.map(({ key, value }) => [key, value]));
  return [fillFile(text, render(root, { eol: '\n', unit: '  ', space: ' ' }, ''))];
}

function splicesAt(
  text: string,
  node: Node,
  layout: Layout,
  change: Change,
  sources: Sources,
): Splice[] {
  if (change.kind === 'replace') {
    const { offset } = node.parent?.type === 'property' ? node.parent : node;
    const indent = startsLine(text, offset) ? indentOfLine(text, offset) : undefined;
    return [{ ...spanOf(node), text: render(change.value, layout, indent) }];
  }
  const children = childrenOf(node);
  const brackets: Brackets = { ...spanOf(node), items: children.map(spanOf) };
  if (change.kind === 'remove') {
    const removed = indexesWhere(children, (child, index) => change.keys.has(keyOf(child, index)));
    return removeItems(text, brackets, removed);
  }
  const renderMember = ({ key, value }: Member, indent?: string): string =>
    sources.get(value) ??
    (key === undefined ? '' : `${JSON.stringify(key)}:${layout.space}`) +
      render(value, layout, indent);
  return appendItems(text, brackets, layout, (indent) =>
    change.members.map((member) => renderMember(member, indent)),
  );
}

/** On lines of its own at `indent`; without one, on a single line. */
function render(value: Json, { eol, unit, space }: Layout, indent?: string): string {
  const text = JSON.stringify(value, null, space && (unit ?? ' ')).replace(WRAPPED_VERBATIM, '$1');
  return indent === undefined ? text.replace(/\n\s*/g, ' ') : text.replaceAll('\n', eol + indent);
}
