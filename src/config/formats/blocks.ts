import type { Block } from './syntax.ts';

const KEY = String.raw`([\w-]+|"[^"\n]*"|'[^'\n]*')`;
const TOML_HEADER = new RegExp(String.raw`^[ \t]*\[\[? *${KEY}(?: *\. *${KEY})?.*\]`, 'gm');
const YAML_LINE = new RegExp(String.raw`^( *)(?:${KEY} *:|-\s)`, 'gm');

const unquoted = (key: string): string => (/^["']/.test(key) ? key.slice(1, -1) : key);

export function tomlBlocks(text: string): Block[] {
  return Array.from(text.matchAll(TOML_HEADER), ({ 1: top = '', 2: entry, index }) => ({
    start: index,
    top: unquoted(top),
    entry: entry && unquoted(entry),
  }));
}

export function yamlBlocks(text: string): Block[] {
  const blocks: Block[] = [];
  let top = '';
  /** The indent of the entries under `top`, or -1 for a list: omitting items would shift indexes. */
  let indent: number | undefined;
  for (const { 1: spaces = '', 2: key, index } of text.matchAll(YAML_LINE)) {
    if (key && !spaces) {
      [top, indent] = [unquoted(key), undefined];
      blocks.push({ start: index, top });
      continue;
    }
    indent ??= key ? spaces.length : -1;
    if (key && spaces.length === indent) blocks.push({ start: index, top, entry: unquoted(key) });
  }
  return blocks;
}
