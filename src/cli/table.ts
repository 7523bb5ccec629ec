import { stripVTControlCharacters } from 'node:util';
import { currentHost } from '../core/host.ts';
import { shortenHome } from './short-path.ts';
import { style } from './style.ts';

export const widthOf = (cell: string): number =>
  (cell.includes('\x1b') ? stripVTControlCharacters(cell) : cell).length;

/** Aligned columns. Cells may be coloured, and must already be printable. */
export function table(headings: string[], rows: string[][]): string {
  const host = currentHost();
  // Paths are shortened before they are measured.
  const short = rows.map((row) => row.map((cell) => shortenHome(cell, host)));
  const all = [headings.map((heading) => style.dim(heading)), ...short];
  const widths = headings.map((_, column) =>
    all.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), 0),
  );
  const pad = (cell: string, column: number): string =>
    cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell));
  return all.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
