import { isObject } from '../core/objects.ts';

export type Json = Record<string, unknown>;

const SORTED_KEYS = new Set(['dependencies', 'devDependencies', 'addons']);

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.toSorted();
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Objects merge by key and lists by item. Where two values differ, `onConflict` picks one. */
export function mergeJson(
  base: unknown,
  part: unknown,
  onConflict: (path: string[], base: unknown, part: unknown) => unknown,
  path: string[] = [],
): unknown {
  if (base === undefined || base === part) return part;
  if (Array.isArray(base) && Array.isArray(part)) {
    const present = new Set(base.map((item) => JSON.stringify(item)));
    return [...base, ...part.filter((item) => !present.has(JSON.stringify(item)))];
  }
  if (!isObject(base) || !isObject(part)) return onConflict(path, base, part);
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(part)) {
    const both = mergeJson(merged.get(key), value, onConflict, [...path, key]);
    merged.set(key, path.length === 0 && SORTED_KEYS.has(key) ? sorted(both) : both);
  }
  return Object.fromEntries(merged);
}

/** Markdown sections stand a blank line apart, whether or not a fragment ends with one. */
export function joinFragments(path: string, fragments: string[]): string {
  const texts = fragments.filter((text) => text.trim());
  if (!path.endsWith('.md')) return texts.map((text) => text.replace(/\n?$/, '\n')).join('');
  return `${texts.map((text) => text.replace(/^\n+/, '').trimEnd()).join('\n\n')}\n`;
}
