import { CodedError } from '../core/errors.ts';
import type { Agent } from './types.ts';

// For an agent that joins the command and its arguments with spaces, and gives that to a shell.

const PLAIN = /^[\w@%+=:,./-]+$/;
/** On Windows no quoting survives the way to `cmd`. */
const PLAIN_ON_WINDOWS = /^[^\s"'%&<>^|]+$/;
const QUOTED = /'([^']*)'|"([^"]*)"/g;

/** The word as the shell must get it to leave it whole. */
export function quoteForShell({ name }: Agent, word: string, platform: string): string {
  if ((platform === 'win32' ? PLAIN_ON_WINDOWS : PLAIN).test(word)) return word;
  if (platform !== 'win32') return `'${word.replaceAll("'", `'"'"'`)}'`;
  const message = `${name} starts a server through cmd, which would split or act on a word with a space, a quote or % & < > ^ |.`;
  throw new CodedError('unsafe-value', message, {
    hint: 'Pass that value with --env, or use a path without such characters.',
  });
}

/** The first thing in the line that takes a shell to mean what it does, such as `&&` or `$HOME`. */
export function shellSyntax(written: string[]): string | undefined {
  const line = written.join(' ').replace(/\$\{[^{}]*\}/g, 'x');
  const outside = line.replace(QUOTED, (_, __, double = '') => double.replace(/[^$`]/g, '') || 'x');
  return /[;&|<>`*]+|\$\w*|(?<!\S)~|^\w+=/.exec(outside)?.[0];
}
