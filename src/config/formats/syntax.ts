import type { Address, Change } from '../changes.ts';
import type { Json } from '../types.ts';
import type { Splice } from './text.ts';

/** The original text of entries that are being restored, keyed by their value. */
export type Sources = Map<Json, string>;

export interface Positions {
  splicesFor(change: Change, sources: Sources): Splice[];
  /** The text of one member, key included, in the form that `Sources` takes. */
  sourceOf(at: Address): string | undefined;
}

export interface Parsed extends Positions {
  value: Json;
}

/** Lines that appear to belong to one top-level key, or to one entry under it. See `excerpt.ts`. */
export interface Block {
  start: number;
  top: string;
  entry?: string;
}

/** A config format: what `json.ts`, `toml.ts` and `yaml.ts` each export as `syntax`. */
export interface Syntax {
  parse(text: string): Parsed;
  blocksOf?: (text: string) => Block[];
  /** Removing the last member of a map, or of a list of maps, removes that from the text. */
  dropsEmptyMaps?: boolean;
}

export class ConfigSyntaxError extends Error {
  readonly line: number;
  readonly column: number;

  constructor(message: string, line: number, column: number) {
    super(message);
    this.line = line;
    this.column = column;
  }
}

export function syntaxErrorAfter(before: string, message: string): ConfigSyntaxError {
  const lines = before.split(/\r\n?|\n/);
  return new ConfigSyntaxError(message, lines.length, (lines.at(-1)?.length ?? 0) + 1);
}

/** Sixteen digits may be more than a number can hold exactly. */
const LONG_NUMBER = /[\s,:[-](?:\d{16}|[\d.]+[eE]\+?\d\d)/;

/** Tries the fast parser, which keeps no positions and may round long numbers, then the full one. */
export function readValue(text: string, fast: (text: string) => Json, full: () => Json): Json {
  try {
    if (!LONG_NUMBER.test(text)) return fast(text);
  } catch {
    // The full parser accepts more, and reports where a real error is.
  }
  return full();
}

export function lazily<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}
