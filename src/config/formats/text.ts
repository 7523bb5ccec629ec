export interface Span {
  start: number;
  end: number;
}

export interface Splice extends Span {
  text: string;
}

export const insertion = (at: number, text: string): Splice => ({ start: at, end: at, text });
export const deletion = (start: number, end: number): Splice => ({ start, end, text: '' });

/** Deletions may overlap. Insertions at one place keep their order. */
export function applySplices(text: string, splices: Splice[]): string {
  let result = '';
  let done = 0;
  for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(done, Math.max(done, splice.start)) + splice.text;
    done = Math.max(done, splice.end);
  }
  return result + text.slice(done);
}

export function lineEnding(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? '\n';
}

/** What a sticky pattern matches exactly at `at`. */
export function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? '';
}

/** Where the run of `characters` that ends at `at` begins. */
export function runStart(text: string, at: number, characters: string): number {
  let start = at;
  while (start > 0 && characters.includes(text.charAt(start - 1))) start--;
  return start;
}

export function lineStart(text: string, at: number): number {
  let start = at;
  while (start > 0 && text[start - 1] !== '\n' && text[start - 1] !== '\r') start--;
  return start;
}

/** The position of the line's ending. */
export function lineEnd(text: string, at: number): number {
  return at + matchAt(/[^\r\n]*/y, text, at).length;
}

export function indentOfLine(text: string, at: number): string {
  return matchAt(/[ \t]*/y, text, lineStart(text, at));
}

export function startsLine(text: string, at: number): boolean {
  return '\r\n'.includes(text.charAt(runStart(text, at, ' \t') - 1));
}

/** Steps back over one line ending, if `at` follows one. */
export function beforeLineEnding(text: string, at: number): number {
  const afterReturn = text[at - 1] === '\n' ? at - 1 : at;
  return text[afterReturn - 1] === '\r' ? afterReturn - 1 : afterReturn;
}

/** Deletes whole lines with the line ending before them, the reverse of how they are added. */
export function deleteLines(text: string, { start, end }: Span): Splice {
  const first = lineStart(text, start);
  const last = lineEnd(text, end);
  if (first > 0) return deletion(beforeLineEnding(text, first), last);
  return deletion(0, last + matchAt(/\r\n?|\n/y, text, last).length);
}

/** Appends `block`, which has LF line endings, to a file that is blank or holds only comments. */
export function fillFile(text: string, block: string): Splice {
  const eol = lineEnding(text);
  const body = block.replaceAll('\n', eol);
  const endsLine = lineStart(text, text.length) === text.length;
  return insertion(text.length, endsLine ? body + eol : eol + body);
}
