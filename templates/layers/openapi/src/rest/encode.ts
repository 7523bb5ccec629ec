import { apiError } from './errors.ts';
import { isExactNumber, stringifyExactly } from './numbers.ts';
import type { Body, Encoding, Parameter } from './types.ts';

const DELIMITERS: Record<string, string> = {
  spaceDelimited: '%20',
  pipeDelimited: '%7C',
  tabDelimited: '%09',
};
const FILE_PATH = /^\{[\w-]*(path|dir|directory|folder)\}$/i;

type Escape = (text: string) => string;

/** Half an emoji cannot be encoded, so it becomes U+FFFD as it would in a URL. */
export function percent(text: string): string {
  return encodeURIComponent(text.replace(/\p{Cs}/gu, '\uFFFD'));
}

function isPresent(value: unknown): boolean {
  return value !== undefined && value !== null;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !isExactNumber(value)
  );
}

function entriesOf(value: object): [string, unknown][] {
  return Object.entries(value).filter(([, field]) => isPresent(field));
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : stringifyExactly(value);
}

/** The escaped items of a value. An object gives `key=value` when exploded, or else both in turn. */
function itemsOf(value: unknown, explode: boolean, encode: Escape): string[] {
  if (!isRecord(value)) return [value].flat().filter(isPresent).map(textOf).map(encode);
  const pairs = entriesOf(value).map((pair) => pair.map(textOf).map(encode));
  return explode ? pairs.map((pair) => pair.join('=')) : pairs.flat();
}

/** The `name=value` pairs of a query parameter, cookie or form field. */
export function pairsOf(name: string, value: unknown, encoding: Encoding = {}): string[] {
  const { style = 'form', explode = style === 'form' } = encoding;
  if (!isPresent(value)) return [];
  if (style === 'json') return pairsOf(name, stringifyExactly(value));
  if (style === 'deepObject' && (isRecord(value) || Array.isArray(value))) {
    return entriesOf(value).flatMap(([key, field]) => pairsOf(`${name}[${key}]`, field, encoding));
  }
  if (explode && isRecord(value))
    return entriesOf(value).flatMap(([key, field]) => pairsOf(key, field));
  const items = itemsOf(value, false, percent);
  const values = explode || items.length === 0 ? items : [items.join(DELIMITERS[style] ?? ',')];
  return values.map((text) => `${percent(name)}=${text}`);
}

export function headerValue({ value, style, explode = false }: Parameter): string {
  return style === 'json' ? stringifyExactly(value) : itemsOf(value, explode, String).join(',');
}

/** Fills in the placeholders of a path. No value can leave the segment that it is put in. */
export function expandPath(template: string, parameters: Parameter[], isRead = false): string {
  const expandSegment = (segment: string, index: number, segments: string[]): string => {
    const expanded = segment.replace(/\{([^{}]+)\}/g, (_, name: string) => {
      const parameter = parameters.find((one) => one.in === 'path' && one.name === name);
      return parameter ? pathValue(parameter) : '';
    });
    // An empty file path names the top folder. An empty id would name the whole collection.
    const isLast = index === segments.length - 1;
    if (expanded === '' && isRead && isLast && FILE_PATH.test(segment)) return '';
    // A proxy may decode %2F before it resolves dots, so those between slashes count too.
    if (expanded !== segment && /^$|(^|%2F|%5C)\.\.?($|%2F|%5C|%3B)/.test(expanded)) {
      throw apiError(
        'BAD_ARGUMENT',
        `${segment} cannot be empty, and cannot be or hold a "." or ".." step.`,
      );
    }
    return expanded;
  };
  return template.split('/').map(expandSegment).join('/');
}

function pathValue({ name, value, style, explode = false }: Parameter): string {
  if (style === 'json') return percent(stringifyExactly(value));
  const items = itemsOf(value, explode, percent);
  if (style === 'label') return `.${items.join(explode ? '.' : ',')}`;
  if (style !== 'matrix') return items.join(',');
  return pairsOf(name, value, { explode })
    .map((pair) => `;${pair}`)
    .join('');
}

/** Brackets cannot spell one. Left out, a call that was meant to clear a list would change nothing. */
function refuseEmptyLists(name: string, value: unknown): void {
  if (typeof value !== 'object' || value === null) return;
  if (Array.isArray(value) && value.length === 0) {
    throw apiError(
      'BAD_ARGUMENT',
      `This form cannot hold an empty list. Leave ${name} out or, where it allows that, clear it with "".`,
    );
  }
  for (const [key, field] of entriesOf(value)) refuseEmptyLists(`${name}.${key}`, field);
}

export function encodeBody({ type, value, encoding = {} }: Body): string | FormData {
  if (type.endsWith('json')) return stringifyExactly(value);
  if (!isRecord(value)) return textOf(value);
  for (const [name, field] of entriesOf(value)) {
    if (encoding[name]?.style === 'deepObject') refuseEmptyLists(name, field);
  }
  if (type !== 'multipart/form-data') {
    const pairs = entriesOf(value).flatMap(([name, field]) => pairsOf(name, field, encoding[name]));
    // Unlike a query, a form may hold no bare comma.
    return pairs.join('&').replaceAll(',', '%2C');
  }
  const form = new FormData();
  for (const [name, field] of entriesOf(value)) {
    const parts =
      encoding[name]?.style === 'deepObject'
        ? new URLSearchParams(pairsOf(name, field, encoding[name]).join('&'))
        : [field].flat().map((item) => [name, textOf(item)] as const);
    for (const [key, text] of parts) form.append(key, text);
  }
  return form;
}
