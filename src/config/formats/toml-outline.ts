import { type AST, parseTOML } from 'toml-eslint-parser';
import type { Address } from '../changes.ts';
import type { Span } from './text.ts';

export type Content = AST.TOMLContentNode;
export type Item = AST.TOMLKeyValue | Content;

/** One key of the document. Its text may be spread over headers, dotted keys and inline tables. */
export interface Outline {
  children: Map<string | number, Outline>;
  /** Its `[header]` table. */
  section?: AST.TOMLTable;
  /** What follows its `=`, or its place in an array. */
  content?: Content;
  /** Every section, line or inline item that holds it or a part of it, in file order. */
  parts: (AST.TOMLTable | Item)[];
}

export const spanOf = ({ range: [start, end] }: AST.TOMLNode): Span => ({ start, end });

export function keysOf({ key }: AST.TOMLKeyValue): string[] {
  return key.keys.map((part) => (part.type === 'TOMLBare' ? part.name : part.value));
}

export function itemsOf(content: Content): Item[] {
  if (content.type === 'TOMLInlineTable') return content.body;
  return content.type === 'TOMLArray' ? content.elements : [];
}

export function outlineOf(text: string): Outline {
  const root: Outline = { children: new Map(), parts: [] };
  for (const node of parseTOML(text, { tomlVersion: '1.1' }).body[0].body) {
    root.parts.push(node);
    if (node.type === 'TOMLKeyValue') {
      addItem(root, node, 0);
      continue;
    }
    const table = descend(root, node.resolvedKey, node);
    table.section = node;
    for (const line of node.body) addItem(table, line, 0);
  }
  return root;
}

function addItem(parent: Outline, item: Item, index: number): void {
  const isPair = item.type === 'TOMLKeyValue';
  const outline = descend(parent, isPair ? keysOf(item) : [index], item);
  outline.content = isPair ? item.value : item;
  for (const [at, inner] of itemsOf(outline.content).entries()) addItem(outline, inner, at);
}

function descend(from: Outline, path: Address, part: Outline['parts'][number]): Outline {
  return path.reduce((parent: Outline, key) => {
    const child: Outline = parent.children.get(key) ?? { children: new Map(), parts: [] };
    parent.children.set(key, child);
    child.parts.push(part);
    return child;
  }, from);
}
