import { ConfigError } from '../errors.ts';
import { canonicalJson, isObject } from '../schema.ts';
import type { Format, TypeName } from './json-schema-types.ts';

type Test = (value: unknown) => boolean;

/** A test of one value, and the words for when it fails. */
export interface Constraint {
  holds: Test;
  must: string;
}

/** Turns a keyword's setting into a constraint. */
export type Rule = (setting: never) => Constraint;

const TYPES: Record<TypeName, Test> = {
  string: (value) => typeof value === 'string',
  number: Number.isFinite,
  integer: Number.isInteger,
  boolean: (value) => typeof value === 'boolean',
  null: (value) => value === null,
  array: Array.isArray,
  object: isObject,
};

const TIME = /^T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/i;

const FORMATS: Record<Format, (text: string) => boolean> = {
  date: (text) => new Date(text).toJSON()?.slice(0, 10) === text,
  'date-time': (text) => FORMATS.date(text.slice(0, 10)) && TIME.test(text.slice(10)),
  email: (text) => /^[^\s@]+@[^\s@.]+\.[^\s@]+$/.test(text),
  uri: (text) => !/\s/.test(text) && URL.canParse(text),
  uuid: (text) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text),
};

function lookUp<T>(table: Record<string, T>, keyword: string, name: string): T {
  if (Object.hasOwn(table, name)) return table[name] as T;
  const known = Object.keys(table).join(', ');
  throw new ConfigError(`jsonSchema cannot check the ${keyword} "${name}". It knows ${known}.`);
}

// A keyword about one type says nothing about values of another.

function ofNumber(must: string, test: (value: number) => boolean): Constraint {
  return { must, holds: (value) => typeof value !== 'number' || test(value) };
}

function ofString(must: string, test: (value: string) => boolean): Constraint {
  return { must, holds: (value) => typeof value !== 'string' || test(value) };
}

function ofArray(must: string, test: (value: unknown[]) => boolean): Constraint {
  return { must, holds: (value) => !Array.isArray(value) || test(value) };
}

/** JSON Schema counts an emoji as one character, where `length` counts two. */
function characters(text: string): number {
  let count = 0;
  for (const _ of text) count++;
  return count;
}

function among(options: unknown[]): Constraint {
  const spellings = options.map(canonicalJson);
  return {
    must: `be ${options.length > 1 ? 'one of ' : ''}${spellings.join(', ')}`,
    holds: (value) =>
      typeof value === 'object'
        ? spellings.includes(canonicalJson(value))
        : options.includes(value),
  };
}

export const RULES: Record<string, Rule> = {
  type(setting: TypeName | TypeName[]) {
    // Nearly every schema names one type, and this runs for every value of every call.
    if (!Array.isArray(setting))
      return { must: `be of type ${setting}`, holds: lookUp(TYPES, 'type', setting) };
    const tests = setting.map((name) => lookUp(TYPES, 'type', name));
    return {
      must: `be of type ${setting.join(' or ')}`,
      holds: (value) => tests.some((test) => test(value)),
    };
  },
  enum: among,
  const: (only: unknown) => among([only]),
  minimum: (limit: number) => ofNumber(`be at least ${limit}`, (n) => n >= limit),
  maximum: (limit: number) => ofNumber(`be at most ${limit}`, (n) => n <= limit),
  exclusiveMinimum: (limit: number) => ofNumber(`be over ${limit}`, (n) => n > limit),
  exclusiveMaximum: (limit: number) => ofNumber(`be under ${limit}`, (n) => n < limit),
  minLength: (limit: number) =>
    ofString(`have at least ${limit} characters`, (text) => characters(text) >= limit),
  maxLength: (limit: number) =>
    ofString(`have at most ${limit} characters`, (text) => characters(text) <= limit),
  pattern(source: string) {
    const pattern = new RegExp(source, 'u');
    return ofString(`match ${source}`, (text) => pattern.test(text));
  },
  format: (name: Format) => ofString(`be a valid ${name}`, lookUp(FORMATS, 'format', name)),
  minItems: (limit: number) => ofArray(`have at least ${limit} items`, (a) => a.length >= limit),
  maxItems: (limit: number) => ofArray(`have at most ${limit} items`, (a) => a.length <= limit),
  uniqueItems: (unique: boolean) =>
    ofArray('have no repeats', (a) => !unique || new Set(a.map(canonicalJson)).size === a.length),
};
