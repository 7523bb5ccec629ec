import {
  deletion,
  indentOfLine,
  insertion,
  matchAt,
  runStart,
  type Span,
  type Splice,
  startsLine,
} from './text.ts';

/** Comma-separated items in brackets: JSON, a YAML flow collection, a TOML inline value. */
export interface Brackets extends Span {
  items: Span[];
}

export interface Layout {
  eol: string;
  /** One level of indent, where an empty pair of brackets should open onto new lines. */
  unit?: string;
  /** What follows a comma on the same line. */
  space: string;
}

interface Gap {
  comma?: number;
  hasComment: boolean;
  endsInLineComment: boolean;
  /** The end of the last comma or comment. */
  contentEnd: number;
}

const GAP_TOKEN = /(?:\/\/|#)[^\r\n]*|\/\*.*?\*\/|,/gs;

/** Reads what lies between item `index` and the one before it; past the last item, the close. */
function gapBefore(text: string, brackets: Brackets, index: number): Gap {
  const start = brackets.items[index - 1]?.end ?? brackets.start + 1;
  const end = brackets.items[index]?.start ?? brackets.end - 1;
  const gap: Gap = { hasComment: false, endsInLineComment: false, contentEnd: start };
  for (const { 0: token, index: at } of text.slice(start, end).matchAll(GAP_TOKEN)) {
    if (token === ',') gap.comma = start + at;
    else gap.hasComment = true;
    gap.endsInLineComment = token !== ',' && !token.startsWith('/*');
    gap.contentEnd = start + at + token.length;
  }
  return gap;
}

/**
 * Only inserts text, in a way that `removeItems` reverses exactly.
 * `render` gets the indent of the new items' own lines, or nothing when they share a line.
 */
export function appendItems(
  text: string,
  brackets: Brackets,
  { eol, unit, space }: Layout,
  render: (indent?: string) => string[],
): Splice[] {
  const last = brackets.items.at(-1);
  const gap = gapBefore(text, brackets, brackets.items.length);
  const onOwnLines = (indent: string): string =>
    render(indent)
      .map((item) => eol + indent + item)
      .join(',');
  const outer = (): string => indentOfLine(text, brackets.start);
  const deeper = (): string => outer() + (unit ?? '  ');

  if (!last) {
    if (gap.hasComment) return [insertion(gap.contentEnd, onOwnLines(deeper()))];
    const opens = unit || /[\r\n]/.test(text.slice(brackets.start, brackets.end));
    const items = opens ? onOwnLines(deeper()) + eol + outer() : render().join(`,${space}`);
    return [insertion(gap.contentEnd, items)];
  }

  const firstOnLine = brackets.items.findLast((item) => startsLine(text, item.start));
  const items =
    firstOnLine || gap.endsInLineComment
      ? onOwnLines(firstOnLine ? indentOfLine(text, firstOnLine.start) : deeper())
      : space + render().join(`,${space}`);
  return gap.comma === undefined
    ? [insertion(last.end, ','), insertion(gap.contentEnd, items)]
    : [insertion(gap.contentEnd, `${items},`)];
}

/** Removes the items, their commas and their white space. Comments around them stay. */
export function removeItems(text: string, brackets: Brackets, removed: Set<number>): Splice[] {
  const splices: Splice[] = [];
  const dropComma = ({ comma }: Gap): void => {
    if (comma !== undefined) splices.push(deletion(comma, comma + 1));
  };
  let underLineComment = false;
  let sawComment = false;

  brackets.items.forEach((item, index) => {
    if (!removed.has(index)) return;
    const [before, after] = [
      gapBefore(text, brackets, index),
      gapBefore(text, brackets, index + 1),
    ];
    if (before.hasComment || !removed.has(index - 1)) underLineComment = before.endsInLineComment;
    sawComment ||= before.hasComment || after.hasComment;
    dropComma(after);

    const restAt = item.end + matchAt(/[ \t]*,?[ \t]*/y, text, item.end).length;
    const closes = restAt === brackets.end - 1;
    const lineGoesOn = !'\r\n'.includes(text.charAt(restAt));
    // What follows on this line must not slide up to another entry, or into a comment.
    const keepsLine = lineGoesOn && startsLine(text, item.start) && (!closes || underLineComment);
    splices.push(
      keepsLine || (index === 0 && lineGoesOn && !closes)
        ? deletion(item.start, restAt)
        : deletion(runStart(text, item.start, ' \t\r\n'), item.end),
    );
  });

  const lastKept = brackets.items.findLastIndex((_, index) => !removed.has(index));
  const closing = gapBefore(text, brackets, brackets.items.length);
  if (lastKept >= 0 && closing.comma === undefined)
    dropComma(gapBefore(text, brackets, lastKept + 1));
  if (lastKept < 0 && !sawComment) {
    const opened =
      matchAt(/\r\n?|\n/y, text, closing.contentEnd) + indentOfLine(text, brackets.start);
    if (/^[\r\n]/.test(opened) && text.startsWith(opened, closing.contentEnd)) {
      splices.push(deletion(closing.contentEnd, closing.contentEnd + opened.length));
    }
  }
  return splices;
}

export function indexesWhere<Item>(
  items: readonly Item[],
  matches: (item: Item, index: number) => boolean,
): Set<number> {
  return new Set(items.flatMap((item, index) => (matches(item, index) ? [index] : [])));
}
