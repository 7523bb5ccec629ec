import { once } from 'node:events';
import { CodedError, cancelled, messageOf } from '../core/errors.ts';
import type { Context, Environment } from '../core/host.ts';
import { shellWord } from '../core/printable.ts';
import { OutputTail } from './output-tail.ts';
import { type CommandLine, startProcess } from './process.ts';

export interface RunOptions {
  cwd: string;
  /** Added to the host's environment; `undefined` takes a variable away. */
  env?: Environment;
  /** Of the error when the program fails. Default `command-failed`. */
  code?: string;
  /** The next step when the program fails or is missing. */
  hint?: string;
}

/** Far more than any caller reads: it only keeps a runaway build from filling memory. */
const LONGEST_STDOUT = 100_000_000;

/** Runs a program to its end, without a shell or a terminal, and returns its stdout. */
export async function run(
  line: CommandLine,
  { host, signal }: Context,
  { cwd, env: added, code = 'command-failed', hint }: RunOptions,
): Promise<string> {
  const env = { ...host.env, NO_COLOR: '1', FORCE_COLOR: undefined, ...added };
  const { child } = startProcess(line, {
    cwd,
    env,
    host,
    signal,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const output = new OutputTail(env);
  let stdout = '';
  child.stderr?.setEncoding('utf8').on('data', (text: string) => output.add(text));
  child.stdout?.setEncoding('utf8').on('data', (text: string) => {
    output.add(text);
    if (stdout.length < LONGEST_STDOUT) stdout += text;
  });
  const ending = await once(child, 'close').then(
    ([status, killedBy]) =>
      status === 0 ? undefined : `It ended with ${killedBy ?? `code ${status}`}.`,
    messageOf,
  );
  if (signal?.aborted) throw cancelled();
  if (!ending) return stdout.replace(/\r?\n$/, '');

  const message = `${line.map(shellWord).join(' ')} failed in ${cwd}:\n${output.text() || ending}`;
  throw new CodedError(code, message, {
    hint: hint ?? 'Fix the problem shown above, then run the command again.',
  });
}
