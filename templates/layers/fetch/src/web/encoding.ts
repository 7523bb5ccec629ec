import { isUtf8 } from 'node:buffer';
// Node's own decoder departs from the standard for windows-1252, EUC-KR, Big5 and others.
import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import type { Download } from './download.ts';
import { attribute, type Element, elementsOf, parseHtml } from './tree.ts';

/** Browsers obey a `<meta>` that comes later than the standard's 1,024 bytes. */
const SEARCHED_BYTES = 16_384;
const XML_DECLARATION = /^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)/;

/** By the byte-order mark, the header's `charset`, the page's own word, then the bytes. */
export function decode({ body, isCut }: Download, type: string, charset: string | null): string {
  const encoding =
    getBOMEncoding(body) ?? usable(charset) ?? declaredIn(body, type) ?? guessed(body, isCut);
  // Streaming holds back a character that the size limit cut in two.
  return new TextDecoder(encoding).decode(body, { stream: isCut });
}

function usable(label: string | null | undefined): string | undefined {
  const encoding = label && normalizeEncoding(label);
  return encoding && encoding !== 'replacement' ? encoding : undefined;
}

function declaredIn(body: Buffer, type: string): string | undefined {
  const start = body.toString('latin1', 0, SEARCHED_BYTES);
  const labels = [
    ...(type === 'text/html' ? elementsOf(parseHtml(start)).map(labelOf) : []),
    /(html|xml)$/.test(type) ? XML_DECLARATION.exec(start)?.[1] : undefined,
  ];
  const encoding = labels.map(usable).find(Boolean);
  // The declaration was legible as ASCII, so the page is not in UTF-16.
  return encoding?.startsWith('utf-16') ? 'utf-8' : encoding;
}

function labelOf(element: Element): string | undefined {
  if (element.tagName !== 'meta') return undefined;
  const isHeader = attribute(element, 'http-equiv')?.toLowerCase() === 'content-type';
  const content = (isHeader && attribute(element, 'content')) || '';
  return attribute(element, 'charset') ?? /charset\s*=\s*["']?([^\s"';]+)/i.exec(content)?.[1];
}

function guessed(body: Buffer, isCut: boolean): string {
  const unfinished = isCut ? [0, 1, 2, 3] : [0];
  const fits = unfinished.some((bytes) => isUtf8(body.subarray(0, body.length - bytes)));
  return fits ? 'utf-8' : 'windows-1252';
}
