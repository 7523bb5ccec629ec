import type { Environment } from './host.ts';

export interface Reference {
  variable: string;
  fallback?: string;
}

/**
 * Text that may refer to variables. A plain string is always literal, whatever `$` it holds,
 * so that translating between agents never turns text into a reference.
 */
export type Value = string | readonly (string | Reference)[];

const REFERENCE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

export function partsOf(value: Value): readonly (string | Reference)[] {
  return typeof value === 'string' ? [value] : value;
}

export function referencesIn(value: Value): Reference[] {
  return partsOf(value).filter((part) => typeof part !== 'string');
}

/** Reads `${NAME}` and `${NAME:-fallback}`, or the same two groups of another global pattern. */
export function parseValue(text: string, pattern: RegExp = REFERENCE): Value {
  const parts: (string | Reference)[] = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    const [whole, variable = '', fallback] = match;
    if (match.index > end) parts.push(text.slice(end, match.index));
    parts.push(fallback === undefined ? { variable } : { variable, fallback });
    end = match.index + whole.length;
  }
  if (parts.length === 0) return text;
  return end < text.length ? [...parts, text.slice(end)] : parts;
}

export function joinValue(value: Value, resolve: (reference: Reference) => string): string {
  if (typeof value === 'string') return value;
  return value.map((part) => (typeof part === 'string' ? part : resolve(part))).join('');
}

/** The parts as one value, with no two pieces of text in a row. */
export function joinParts(parts: readonly (string | Reference)[]): Value {
  const joined: (string | Reference)[] = [];
  for (const part of parts.filter((it) => it !== '')) {
    const isMoreText = typeof part === 'string' && typeof joined.at(-1) === 'string';
    joined.push(isMoreText ? `${joined.pop()}${part}` : part);
  }
  return joined.every((part) => typeof part === 'string') ? joined.join('') : joined;
}

export function mapLiterals(value: Value, convert: (text: string) => string): Value {
  if (typeof value === 'string') return convert(value);
  return value.map((part) => (typeof part === 'string' ? convert(part) : part));
}

/** The form that users type and read. */
export function showValue(value: Value): string {
  return joinValue(value, ({ variable, fallback }) =>
    fallback === undefined ? `\${${variable}}` : `\${${variable}:-${fallback}}`,
  );
}

export function expandValue(value: Value, env: Environment): string {
  return joinValue(value, ({ variable, fallback }) => env[variable] ?? fallback ?? '');
}
