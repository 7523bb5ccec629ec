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
const OWN_REFERENCE = /\$\{(secret:\w[\w.-]*(?=\})|[A-Za-z_]\w*)(?::-([^}]*))?\}/g;
/** No variable's name has a colon, so a reference to a stored secret is never taken for one. */
const SECRET = 'secret:';

/** `${secret:KEY}`. */
export function secretReference(key: string): Reference {
  return { variable: SECRET + key };
}

/** The KEY of `${secret:KEY}`, and nothing for a variable. */
export function secretKeyOf({ variable }: Reference): string | undefined {
  return variable.startsWith(SECRET) ? variable.slice(SECRET.length) : undefined;
}

/** The stored secrets that these values refer to, each once. */
export function secretKeysIn(values: readonly Value[]): string[] {
  return [...new Set(values.flatMap(referencesIn).flatMap((it) => secretKeyOf(it) ?? []))];
}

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

/**
 * Also reads `${secret:KEY}`, which gives the server that secret. So it is only for what the user
 * typed: in a snippet, a registry's entry or a project's file, the same text stays text.
 */
export function parseOwnValue(text: string): Value {
  return parseValue(text, OWN_REFERENCE);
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
