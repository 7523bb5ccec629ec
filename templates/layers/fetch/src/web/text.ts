import type { MIMEType } from 'node:util';
import type { Download } from './download.ts';
import { FetchError } from './errors.ts';
import { inTime } from './time-limit.ts';

const TEXT_TYPE =
  /^text\/|[/+](json|xml|yaml)$|^application\/(javascript|toml|x-(ndjson|yaml|sh))$/;
const HTML_TYPE = /^(text\/html|application\/xhtml\+xml)$/;
const STARTS_AS_HTML = /^\s*<(!doctype html|html|head|body|h1|div|table|p|!--)[\s>]/i;

export type Format = 'markdown' | 'raw';

/** The text of a download, and its media type. Only HTML differs between the two formats. */
export async function textOf(
  page: Download,
  format: Format,
): Promise<{ type: string; text: string }> {
  const { essence: type, params } = mediaTypeOf(page);
  if (!TEXT_TYPE.test(type)) {
    throw new FetchError(
      'UNSUPPORTED_CONTENT',
      `The URL gives ${type.slice(0, 80)}, and only text can be read.`,
    );
  }
  // Loaded on first use, which keeps the parsers out of start-up.
  const { decode } = await import('./encoding.ts');
  const text = inTime(() => decode(page, type, params.get('charset')));
  if (format === 'raw' || !HTML_TYPE.test(type)) return { type, text };
  const { toMarkdown } = await import('./markdown.ts');
  return { type, text: inTime(() => toMarkdown(text, type, page.url)) };
}

/** Where the header names none, the first bytes decide. */
function mediaTypeOf({ contentType, body }: Download): MIMEType {
  const { MIMEType } = process.getBuiltinModule('node:util');
  try {
    return new MIMEType(contentType);
  } catch {
    const start = body.toString('latin1', 0, 1024);
    const isBinary = start.includes('\0') && !/^(\xff\xfe|\xfe\xff)/.test(start);
    if (isBinary) return new MIMEType('application/octet-stream');
    return new MIMEType(STARTS_AS_HTML.test(start) ? 'text/html' : 'text/plain');
  }
}

/** Up to `length` characters from `start`, never ending inside an emoji. */
export function excerpt(
  text: string,
  start: number,
  length: number,
): { text: string; next: number | null } {
  let end = Math.min(start + length, text.length);
  if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end += length > 1 ? -1 : 1;
  return { text: text.slice(start, end), next: end < text.length ? end : null };
}
