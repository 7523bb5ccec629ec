import { defaultTreeAdapter, html } from 'parse5';
import { attribute, childrenNamed, type Element, elementsOf, type Parent } from './tree.ts';

const REFRESH_TARGET = /^\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)/i;

/** Rewrites what the converter would drop or misread into what a browser shows for it. */
export function rewriteAsShown(parent: Parent): void {
  parent.childNodes = parent.childNodes.filter((node) => !('attrs' in node && isNoise(node)));
  for (const node of parent.childNodes) {
    if (!('attrs' in node)) continue;
    rewrite(node);
    rewriteAsShown(node);
  }
}

function rewrite(element: Element): void {
  const of = (name: string): string | undefined => attribute(element, name);
  switch (element.tagName) {
    case 'meta': {
      const isRefresh = of('http-equiv')?.toLowerCase() === 'refresh';
      const target = isRefresh && REFRESH_TARGET.exec(of('content') ?? '')?.[1];
      if (target) becomeLink(element, 'This page redirects here', target);
      break;
    }
    case 'frame':
      becomeLink(element, `Frame ${of('name') ?? ''}`.trim(), of('src') ?? '');
      break;
    case 'template':
      if (!of('shadowrootmode') || !('content' in element)) break;
      become(element, 'div');
      element.childNodes = (element.content as Element).childNodes;
      break;
    case 'math':
      writeAsTex(element);
      break;
    case 'ol':
      numberItems(element);
      break;
  }
}

/** A hidden cell shifts a column, and a hidden sort key a number. Hidden tabs and sections stay. */
function isNoise(element: Element): boolean {
  if (!['td', 'th', 'span'].includes(element.tagName)) return false;
  const style = attribute(element, 'style') ?? '';
  return attribute(element, 'hidden') !== undefined || /(^|;)\s*display\s*:\s*none/i.test(style);
}

function become(element: Element, tagName: string, attrs: Element['attrs'] = []): void {
  Object.assign(element, { tagName, nodeName: tagName, namespaceURI: html.NS.HTML, attrs });
}

function setText(element: Element, text: string): void {
  element.childNodes = [];
  defaultTreeAdapter.insertText(element, text);
}

function becomeLink(element: Element, text: string, href: string): void {
  const link = defaultTreeAdapter.createElement('a', html.NS.HTML, [{ name: 'href', value: href }]);
  setText(link, text);
  become(element, 'p');
  element.childNodes = [link];
}

/** Without its markup, a half reads as "1 2". */
function writeAsTex(math: Element): void {
  const source = elementsOf(math).find((it) => attribute(it, 'encoding') === 'application/x-tex');
  const [text] = source?.childNodes ?? [];
  const tex = attribute(math, 'alttext') ?? (text && 'value' in text ? text.value : undefined);
  if (tex === undefined) return;
  become(math, 'code');
  setText(math, tex);
}

/** The converter only counts up from `start`, so each item of another kind of list gets its own. */
function numberItems(list: Element): void {
  const items = childrenNamed(list, 'li');
  const step = attribute(list, 'reversed') === undefined ? 1 : -1;
  if (step === 1 && items.every((item) => attribute(item, 'value') === undefined)) return;
  const numberIn = (element: Element, name: string, otherwise: number): number => {
    const number = Number.parseInt(attribute(element, name) ?? '', 10);
    return Number.isNaN(number) ? otherwise : number;
  };
  let number = numberIn(list, 'start', step === 1 ? 1 : items.length) - step;
  list.childNodes = list.childNodes.map((node) => {
    if (!('attrs' in node) || node.tagName !== 'li') return node;
    number = numberIn(node, 'value', number + step);
    node.attrs = [];
    return { ...list, attrs: [{ name: 'start', value: String(number) }], childNodes: [node] };
  });
  become(list, 'div');
}
