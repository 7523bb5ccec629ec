import { cancelled } from '../core/errors.ts';
import { type Context, currentHost } from '../core/host.ts';
import { printable } from '../core/printable.ts';
import { type CommonFlags, EXIT_CODES } from './command.ts';
import { shortenHome } from './short-path.ts';
import { CLEAR_LINE, style } from './style.ts';

const FRAMES = '◒◐◓◑';
const FRAME_MS = 100;
/** Under npm one Ctrl-C arrives twice: from the terminal, and forwarded. */
const DUPLICATE_SIGNAL_MS = 1000;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface Terminal extends Pick<Context, 'onProgress' | 'confirm' | 'ask'> {
  signal: AbortSignal;
  interactive: boolean;
  close: () => void;
}

const shown = (text: string): string => shortenHome(printable(text), currentHost());

/** There is someone to ask, and no flag or variable says otherwise. */
export function isInteractive({ json, yes }: CommonFlags): boolean {
  return Boolean(!json && !yes && !process.env.CI && process.stdout.isTTY && process.stdin.isTTY);
}

/** Progress, questions and Ctrl-C for one command. */
export function openTerminal(flags: CommonFlags): Terminal {
  const { env } = process;
  const interactive = isInteractive(flags);
  const interrupt = new AbortController();
  // The first signal lets the command clean up; a later one ends it.
  let firstSignalAt: number | undefined;
  const abort = (): void => {
    firstSignalAt ??= Date.now();
    if (Date.now() - firstSignalAt > DUPLICATE_SIGNAL_MS) process.exit(EXIT_CODES.cancelled);
    interrupt.abort(cancelled());
  };
  for (const name of SIGNALS) process.on(name, abort);

  let spinner: NodeJS.Timeout | undefined;
  function clearProgress(): void {
    if (spinner) process.stderr.write(CLEAR_LINE);
    clearInterval(spinner);
    spinner = undefined;
  }

  /** An empty message frees the line, for a question. */
  function onProgress(message: string): void {
    if (!message) return void clearProgress();
    const { stderr } = process;
    const line = shown(message).replaceAll('\n', ' ');
    if (!stderr.isTTY || env.CI) return void stderr.write(`${line}\n`);
    let frame = 0;
    const draw = (): void => {
      const mark = style.magenta(FRAMES[frame++ % FRAMES.length]);
      stderr.write(`${CLEAR_LINE}${mark} ${line.slice(0, (stderr.columns || 80) - 3)}`);
    };
    clearInterval(spinner);
    spinner = setInterval(draw, FRAME_MS).unref();
    draw();
  }

  async function confirm(question: string): Promise<boolean> {
    clearProgress();
    const prompts = await import('@clack/prompts');
    const answer = await prompts.confirm({ message: shown(question), initialValue: false });
    if (prompts.isCancel(answer)) throw cancelled();
    return answer === true;
  }

  async function ask(
    question: string,
    { secret, optional }: { secret: boolean; optional?: boolean },
  ): Promise<string> {
    clearProgress();
    const prompts = await import('@clack/prompts');
    const message = shown(question);
    const validate = (text = ''): string | undefined =>
      text.trim() || optional ? undefined : 'The server needs a value.';
    const answer = await (secret
      ? prompts.password({ message })
      : prompts.text({ message, validate }));
    if (prompts.isCancel(answer)) throw cancelled();
    return String(answer ?? '').trim();
  }

  return {
    signal: interrupt.signal,
    interactive,
    onProgress,
    confirm: interactive ? confirm : undefined,
    ask: interactive ? ask : undefined,
    close(): void {
      clearProgress();
      for (const name of SIGNALS) process.off(name, abort);
    },
  };
}
