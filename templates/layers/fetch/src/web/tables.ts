import { serialize } from 'parse5';
import { attribute, childrenNamed, type Element } from './tree.ts';

/** As in a browser. */
const WIDEST_CELL = 1000;
/** In characters of HTML. A longer cell stands once, with empty ones below it. */
const LONGEST_REPEATED = 500;
/** Even an empty cell takes memory. */
const CELL_COST = 40;

/** Told how many characters of HTML are added to the page. Throws when they are too many. */
export type Grow = (characters: number) => void;

interface Span {
  cell: Element;
  rowsLeft: number;
  size: number;
}

/**
 * Markdown has no spans, and takes a table's width from its first row. So every place in the grid
 * gets a cell of its own, and one that spans rows is repeated in each of them.
 */
export function fillGrid(table: Element, grow: Grow): void {
  // A browser shows the head first and the foot last, wherever they are written.
  const groups = ['thead', 'tbody', 'tfoot'].flatMap((name) => childrenNamed(table, name));
  table.childNodes = [...childrenNamed(table, 'caption'), ...groups];
  const rows = groups.flatMap((group) => {
    const above: Span[] = [];
    const own = childrenNamed(group, 'tr');
    for (const row of own) row.childNodes = placed(row, above, grow);
    return own;
  });
  const [first] = rows;
  const width = rows.reduce((most, row) => Math.max(most, row.childNodes.length), 0);
  while (first && first.childNodes.length < width) first.childNodes.push(blankLike(first));
}

/** The cells of a row, among those that reach down into it. Updates `above` for the next row. */
function placed(row: Element, above: Span[], grow: Grow): Element[] {
  const cells: Element[] = [];
  const add = (cell: Element, size: number): void => {
    grow(size + CELL_COST);
    cells.push(cell);
  };
  const continueSpans = (until: number): void => {
    while (above[cells.length]?.rowsLeft || cells.length < until) {
      const span = above[cells.length];
      if (span?.rowsLeft) {
        span.rowsLeft--;
        add(span.cell, span.size);
      } else add(blankLike(row), 0);
    }
  };
  for (const cell of childrenNamed(row, 'td', 'th')) {
    continueSpans(0);
    const columns = Math.min(spanOf(cell, 'colspan') || 1, WIDEST_CELL);
    // A rowspan of 0 lasts to the end of the group.
    const rowsLeft = (spanOf(cell, 'rowspan') || Number.POSITIVE_INFINITY) - 1;
    cell.attrs = cell.attrs.filter(({ name }) => name !== 'colspan');
    const size = rowsLeft > 0 ? serialize(cell).length : 0;
    const repeat = size > LONGEST_REPEATED ? { cell: blankLike(row), size: 0 } : { cell, size };
    above[cells.length] = { ...repeat, rowsLeft };
    cells.push(cell);
    for (let column = 1; column < columns; column++) {
      const blank = blankLike(row);
      above[cells.length] = { cell: blank, rowsLeft, size: 0 };
      add(blank, 0);
    }
  }
  while (above.at(-1)?.rowsLeft === 0) above.pop();
  continueSpans(above.length);
  return cells;
}

function spanOf(cell: Element, name: string): number {
  const span = Number.parseInt(attribute(cell, name) ?? '', 10);
  return span >= 0 ? span : 1;
}

function blankLike(row: Element): Element {
  return { ...row, nodeName: 'td', tagName: 'td', attrs: [], childNodes: [], parentNode: row };
}
