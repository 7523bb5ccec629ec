import { printable } from '../core/printable.ts';
import type { Outcome } from './command.ts';
import { print } from './streams.ts';
import { marks, style } from './style.ts';

export async function printOutcome({ data, text, failure }: Outcome, json: boolean): Promise<void> {
  const report = json
    ? printable(JSON.stringify({ ok: !failure, error: failure, ...data }, null, 2))
    : await text();
  if (report) print(`${report}\n`);
  if (!failure || json) return;
  const [message, hint] = [printable(failure.message), printable(failure.hint)];
  process.stderr.write(`${marks.failed} ${message}\n  ${style.dim('→')} ${hint}\n`);
}
