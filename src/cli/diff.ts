import { diffLines } from 'diff';
import { renderAt } from '../config/edit.ts';
import { showPath } from '../config/tree.ts';
import type { Format, Json, KeyPath } from '../config/types.ts';
import { printable } from '../core/printable.ts';
import type { FileDiff } from '../install/report.ts';
import { verbatim } from './output.ts';
import { style } from './style.ts';

/** A coloured diff per file. It shows only the redacted entries, as the rest may hold secrets. */
export async function diffText(changes: FileDiff[]): Promise<string> {
  const files: string[] = [];
  for (const { file, format, created, entries } of changes) {
    const path = printable(file);
    const lines = [style.bold(`--- ${created ? '/dev/null' : path}`), style.bold(`+++ ${path}`)];
    for (const entry of entries) {
      const before = await render(format, entry.path, entry.before);
      const after = await render(format, entry.path, entry.after);
      lines.push(style.cyan(`@@ ${printable(showPath(entry.path))} @@`), hunk(before, after));
    }
    files.push(lines.join('\n'));
  }
  return verbatim(files.join('\n\n'));
}

async function render(format: Format, path: KeyPath, value: Json | undefined): Promise<string> {
  if (value === undefined) return '';
  const isByName = path.some((step) => typeof step !== 'string');
  const text = await renderAt(format, format === 'toml' || isByName ? path : path.slice(-1), value);
  const lines = printable(text).trim().split('\n');
  return `${(format === 'json' ? lines.slice(1, -1) : lines).join('\n')}\n`;
}

function hunk(before: string, after: string): string {
  const lines = diffLines(before, after).flatMap(({ added, removed, value }) =>
    value
      .slice(0, -1)
      .split('\n')
      .map((line) => {
        if (added) return style.green(`+${line}`);
        return removed ? style.red(`-${line}`) : style.dim(` ${line}`);
      }),
  );
  if (before === after) lines.push(style.yellow('\\ A masked value changes'));
  return lines.join('\n');
}
