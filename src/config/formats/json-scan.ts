import type { KeyPath } from '../types.ts';
import { syntaxErrorAfter } from './syntax.ts';
import type { Span } from './text.ts';

export interface Scan {
  /** Byte ranges of adjacent members that are on none of the wanted paths. */
  unwanted: Span[];
  comments: boolean;
  trailingCommas: boolean;
}

const MAX_DEPTH = 256;
const [TAB, LF, CR, SPACE, QUOTE, STAR, COMMA, SLASH] = [9, 10, 13, 32, 34, 42, 44, 47];
const [COLON, OPEN_LIST, BACKSLASH, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [58, 91, 92, 93, 123, 125];
const [MINUS, DOT, ZERO, NINE, PLUS, LOWER_E, LOWER_U] = [45, 46, 48, 57, 43, 101, 117];
const LOWER_CASE_BIT = 32;
const SHORT_ESCAPES = new Set(Buffer.from('"\\/bfnrt'));
const WORDS = new Map(['true', 'false', 'null'].map((word) => [word.charCodeAt(0), word]));

/**
 * Checks every byte of a JSONC file without building its values. Claude Code keeps its history
 * beside its servers, so nearly all of a file of many megabytes can be skipped.
 */
export function scanJson(bytes: Buffer, paths: readonly KeyPath[]): Scan {
  const scanner = new Scanner(bytes);
  const start = scanner.skipBlank(0);
  const end = start < bytes.length ? scanner.skipBlank(scanner.skipValue(start, 0, paths)) : start;
  if (end < bytes.length) scanner.fail(end, 'the end of the file');
  return scanner;
}

/** Each `skip` method takes a position and returns the one after what it checked. */
class Scanner implements Scan {
  readonly unwanted: Span[] = [];
  comments = false;
  trailingCommas = false;
  private readonly bytes: Buffer;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  fail(at: number, expected: string): never {
    const [found = ''] = this.bytes.toString('utf8', at, at + 4);
    const code = found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    const name = /[!-~]/.test(found) ? `"${found}"` : `the character U+${code}`;
    const message = `expected ${expected} but ${found ? `found ${name}` : 'the file ends'}`;
    throw syntaxErrorAfter(this.bytes.toString('utf8', 0, at), message);
  }

  skipBlank(from: number): number {
    const { bytes } = this;
    let at = from;
    while (at < bytes.length) {
      const byte = bytes[at];
      if (byte === SPACE || byte === LF || byte === CR || byte === TAB) at++;
      else if (byte === SLASH) at = this.skipComment(at);
      else break;
    }
    return at;
  }

  skipValue(at: number, depth: number, paths?: readonly KeyPath[]): number {
    const byte = this.bytes[at] ?? 0;
    if (byte === QUOTE) return this.skipString(at);
    if (byte === OPEN_MAP) return this.skipMembers(at, CLOSE_MAP, depth, paths);
    if (byte === OPEN_LIST) return this.skipMembers(at, CLOSE_LIST, depth, undefined);
    return byte <= NINE ? this.skipNumber(at) : this.skipWord(at);
  }

  private skipMembers(
    open: number,
    close: number,
    depth: number,
    paths?: readonly KeyPath[],
  ): number {
    const { bytes } = this;
    if (depth > MAX_DEPTH) this.fail(open, `at most ${MAX_DEPTH} levels of nesting`);
    const wanted = paths?.every((path) => path.length > depth) ? paths : undefined;
    let run: Span | undefined;
    let at = this.skipBlank(open + 1);
    while (bytes[at] !== close) {
      const start = at;
      let below: KeyPath[] | undefined;
      if (close === CLOSE_MAP) {
        if (bytes[at] !== QUOTE) this.fail(at, 'a key in double quotes');
        at = this.skipString(at);
        if (wanted) below = this.pathsThrough(wanted, depth, start, at);
        at = this.skipBlank(at);
        if (bytes[at] !== COLON) this.fail(at, '":"');
        at = this.skipBlank(at + 1);
      }
      at = this.skipValue(at, depth + 1, below);

      if (!wanted || below) run = undefined;
      else if (run) run.end = at;
      else {
        run = { start, end: at };
        this.unwanted.push(run);
      }

      at = this.skipBlank(at);
      if (bytes[at] === close) break;
      if (bytes[at] !== COMMA) this.fail(at, `"," or "${String.fromCharCode(close)}"`);
      at = this.skipBlank(at + 1);
      if (bytes[at] === close) this.trailingCommas = true;
    }
    return at + 1;
  }

  private pathsThrough(
    paths: readonly KeyPath[],
    depth: number,
    start: number,
    end: number,
  ): KeyPath[] | undefined {
    const key = JSON.parse(this.bytes.toString('utf8', start, end));
    const below = paths.filter((path) => path[depth] === key);
    return below.length > 0 ? below : undefined;
  }

  private skipString(open: number): number {
    const { bytes } = this;
    for (let at = open + 1; ; at++) {
      const byte = bytes[at] as number;
      if (byte > QUOTE && byte !== BACKSLASH) continue;
      if (byte === QUOTE) return at + 1;
      if (byte === BACKSLASH) at = this.lastOfEscape(at + 1);
      else if (!(byte >= SPACE)) this.fail(at, 'a closing quote');
    }
  }

  private lastOfEscape(at: number): number {
    const byte = this.bytes[at] ?? 0;
    if (SHORT_ESCAPES.has(byte)) return at;
    if (byte === LOWER_U && /^[\da-f]{4}$/i.test(this.bytes.toString('latin1', at + 1, at + 5))) {
      return at + 4;
    }
    return this.fail(at, 'an escape after the backslash (a Windows path needs \\\\)');
  }

  private skipNumber(start: number): number {
    const { bytes } = this;
    let at = bytes[start] === MINUS ? start + 1 : start;
    at = bytes[at] === ZERO ? at + 1 : this.skipDigits(at, 'a value');
    if (bytes[at] === DOT) at = this.skipDigits(at + 1, 'a digit');
    if (((bytes[at] ?? 0) | LOWER_CASE_BIT) !== LOWER_E) return at;
    const signed = bytes[at + 1] === PLUS || bytes[at + 1] === MINUS;
    return this.skipDigits(at + (signed ? 2 : 1), 'a digit');
  }

  private skipDigits(start: number, expected: string): number {
    const { bytes } = this;
    let at = start;
    while ((bytes[at] as number) >= ZERO && (bytes[at] as number) <= NINE) at++;
    return at > start ? at : this.fail(at, expected);
  }

  private skipWord(start: number): number {
    const word = WORDS.get(this.bytes[start] ?? 0) ?? this.fail(start, 'a value');
    for (let index = 1; index < word.length; index++) {
      if (this.bytes[start + index] !== word.charCodeAt(index)) this.fail(start, 'a value');
    }
    return start + word.length;
  }

  private skipComment(start: number): number {
    const { bytes } = this;
    this.comments = true;
    if (bytes[start + 1] === STAR) {
      const close = bytes.indexOf('*/', start + 2);
      return close < 0 ? this.fail(bytes.length, '"*/"') : close + 2;
    }
    if (bytes[start + 1] !== SLASH) this.fail(start + 1, '"/" or "*" to begin a comment');
    let at = start + 2;
    while (at < bytes.length && bytes[at] !== LF && bytes[at] !== CR) at++;
    return at;
  }
}
