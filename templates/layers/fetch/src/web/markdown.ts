import { htmlToMarkdown, type TransformPlugin } from '@mdream/js';
import { serialize } from 'parse5';
import { rewriteAsShown } from './as-shown.ts';
import { fillGrid, type Grow } from './tables.ts';
import { attribute, type Element, elementsOf, parseHtml } from './tree.ts';

/** Each level of these indents every line inside it, so the text grows with their depth. */
const INDENTING = ['li', 'blockquote'];
const DEEPEST_INDENT = 20;
/** In characters. A long base address, or a table's spans, can make a small page ask for billions. */
const MOST_ADDED = 10_000_000;
/** In XHTML, `<script/>` is whole. Read as HTML, it would swallow the rest of the page. */
const SELF_CLOSED = /<(?!br\b)([a-z][\w:-]*)(\s[^<>]*)?\/>/g;

/** Parses the HTML as a browser does, so that the converter is given the page that one shows. */
export function toMarkdown(source: string, type: string, url: URL): string {
  const html = type === 'text/html' ? source : source.replace(SELF_CLOSED, '<$1$2></$1>');
  const document = parseHtml(html);
  rewriteAsShown(document);
  const elements = elementsOf(document);
  const base = baseOf(elements, url);
  let added = 0;
  const grow = (characters: number): void => {
    added += characters;
    if (added > MOST_ADDED) throw new Error('its links and spans add too much');
  };
  for (const element of elements) resolveLinks(element, base, grow);
  // Inner tables first, so that a cell has its final size when it is repeated.
  for (const element of elements.toReversed())
    if (element.tagName === 'table') fillGrid(element, grow);
  return htmlToMarkdown(serialize(document, { scriptingEnabled: false }), {
    hooks: [indentLimit()],
  });
}

function baseOf(elements: Element[], url: URL): URL {
  const href = elements
    .map((element) => (element.tagName === 'base' ? attribute(element, 'href') : undefined))
    .find((it) => it !== undefined);
  const base = URL.parse(href ?? '', url.href);
  return base && !/^(data|javascript):$/.test(base.protocol) ? base : url;
}

function resolveLinks({ attrs }: Element, base: URL, grow: Grow): void {
  for (const link of attrs) {
    if (link.name !== 'href' && (link.name !== 'src' || !link.value)) continue;
    const target = URL.parse(link.value, base.href);
    if (!target) continue;
    grow(Math.max(target.href.length - link.value.length, 0));
    // One embedded image can be longer than all the text of its page.
    link.value = target.protocol === 'data:' ? 'data:,' : target.href;
  }
}

function indentLimit(): TransformPlugin {
  let depth = 0;
  return {
    onNodeEnter({ name }): void {
      if (INDENTING.includes(name) && ++depth > DEEPEST_INDENT)
        throw new Error('nested too deeply');
    },
    onNodeExit({ name }): void {
      if (INDENTING.includes(name)) depth--;
    },
  };
}
