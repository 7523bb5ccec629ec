import { systemCode } from '../core/errors.ts';
import { printable } from '../core/printable.ts';
import { EXIT_CODES, type Outcome } from './command.ts';
import { marks, style } from './style.ts';

/** Prints a command's outcome and sets the exit code. */
export async function finish({ data, text, failure }: Outcome, json: boolean): Promise<void> {
  process.exitCode = failure ? EXIT_CODES[failure.kind] : 0;
  const report = json
    ? printable(JSON.stringify({ ok: !failure, error: failure, ...data }, null, 2))
    : await text();
  if (report) print(`${report}\n`);
  if (!failure || json) return;
  const [message, hint] = [printable(failure.message), printable(failure.hint)];
  process.stderr.write(`${marks.failed} ${message}\n  ${style.dim('→')} ${hint}\n`);
}

/** Writes to stdout, whose reader may close it early, as `head` does. */
export function print(text: string): void {
  process.stdout.once('error', (error) => {
    if (systemCode(error) !== 'EPIPE') throw error;
  });
  process.stdout.write(text);
}
