import { systemCode } from '../core/errors.ts';
import { currentHost } from '../core/host.ts';
import { printable } from '../core/printable.ts';
import { EXIT_CODES, type Outcome } from './command.ts';
import { shortenHome } from './short-path.ts';
import { marks, style } from './style.ts';

/** `printable` spells this character out, so no file or server can supply it. */
const FENCE = '\x0e';

/** Marks the part of an outcome's text that is content, such as a diff, and must stay exact. */
export function verbatim(text: string): string {
  return text && FENCE + text + FENCE;
}

/** Our own words, with the home folder as `~` and each command as this user would type it. */
export async function forPeople(text: string): Promise<string> {
  const host = currentHost();
  const names = /(mcp-install|create-mcp-server) /.test(text)
    ? await import('./command-names.ts')
    : undefined;
  const reword = (part: string): string =>
    shortenHome(names?.withRunnableCommands(part, host) ?? part, host);
  return text
    .split(FENCE)
    .map((part, index) => (index % 2 ? part : reword(part)))
    .join('');
}

/** Prints a command's outcome and sets the exit code. */
export async function finish({ data, text, failure }: Outcome, json: boolean): Promise<void> {
  process.exitCode = failure ? EXIT_CODES[failure.kind] : 0;
  const report = json
    ? printable(JSON.stringify({ ok: !failure, error: failure, ...data }, null, 2))
    : await forPeople(await text());
  if (report) print(`${report}\n`);
  if (!failure || json) return;
  const [message, hint] = [printable(failure.message), printable(failure.hint)];
  const lines = `${marks.failed} ${message}\n  ${style.dim('→')} ${hint}\n`;
  process.stderr.write(await forPeople(lines));
}

/** Writes to stdout, whose reader may close it early, as `head` does. */
export function print(text: string): void {
  process.stdout.once('error', (error) => {
    if (systemCode(error) !== 'EPIPE') throw error;
  });
  process.stdout.write(text);
}
