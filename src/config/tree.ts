import { isObject as isAnyObject } from '../core/objects.ts';
import type { Json, JsonObject, KeyPath, Step } from './types.ts';

/** Wraps the text of a value that JSON cannot hold exactly: a big integer, a date. */
export const VERBATIM = '\0verbatim';

export function verbatimText(value: Json): string | undefined {
  const text = (value as JsonObject | null)?.[VERBATIM];
  return typeof text === 'string' ? text : undefined;
}

/** A map in the file: a wrapped value is none. */
export function isObject(value: Json | undefined): value is JsonObject {
  return isAnyObject(value) && !(VERBATIM in value);
}

/** A copy of what a parser or a caller gave, as plain JSON. */
export function toJson(value: unknown): Json {
  if (typeof value === 'bigint') {
    return Number.isSafeInteger(Number(value)) ? Number(value) : { [VERBATIM]: String(value) };
  }
  if (typeof value === 'number' && !Number.isFinite(value)) return { [VERBATIM]: String(value) };
  if (value instanceof Date) return { [VERBATIM]: value.toISOString() };
  if (Array.isArray(value)) return value.map(toJson);
  if (typeof value !== 'object' || value === null) return (value ?? null) as Json;
  const copy: JsonObject = { ...value };
  for (const key of Object.keys(copy)) {
    const field = copy[key];
    if (field === undefined) delete copy[key];
    else if (typeof field !== 'string') copy[key] = toJson(field);
  }
  return copy;
}

/** Equal as settings: the order of keys does not count. */
export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== 'object' || typeof b !== 'object') return false;
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every(
      (key) => Object.hasOwn(b, key) && sameJson((a as JsonObject)[key], (b as JsonObject)[key]),
    )
  );
}

export function isEmpty(value: Json | undefined): boolean {
  return typeof value === 'object' && Object.keys(value ?? {}).length === 0;
}

function indexOfName(list: Json[], name: string): number {
  return list.findIndex((item) => isObject(item) && item.name === name);
}

export function childOf(parent: Json | undefined, step: Step): Json | undefined {
  if (typeof step === 'string') {
    return isObject(parent) && Object.hasOwn(parent, step) ? parent[step] : undefined;
  }
  return Array.isArray(parent) ? parent[indexOfName(parent, step.name)] : undefined;
}

export function valueAt(root: Json, path: KeyPath): Json | undefined {
  return path.reduce<Json | undefined>(childOf, root);
}

export function setChild(parent: JsonObject | Json[], step: Step, value: Json | undefined): void {
  if (typeof step !== 'string') {
    const list = parent as Json[];
    const index = indexOfName(list, step.name);
    list.splice(index < 0 ? list.length : index, 1, ...(value === undefined ? [] : [value]));
  } else if (value === undefined) {
    delete (parent as JsonObject)[step];
  } else {
    // Plain assignment would lose a server called `__proto__`.
    const field = { value, enumerable: true, writable: true, configurable: true };
    Object.defineProperty(parent, step, field);
  }
}

export function showPath(path: KeyPath): string {
  return path.map((step) => (typeof step === 'string' ? step : step.name)).join('.');
}
