import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import type { StdioTransport } from '../../core/server.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { type RunningProcess, startProcess } from '../../system/process.ts';
import { ProbeFailure } from '../findings.ts';
import { exitFinding, spawnFinding } from '../rules/start.ts';
import { within } from '../within.ts';
import type { Channel, Listener } from './channel.ts';
import { readStdout } from './stdout.ts';

const KEPT_STDERR = 32_768;
const SHOWN_LINES = 12;
/** How long a server has to exit by itself once stdin closes, and again after SIGTERM. */
const GRACE_MS = [150, 500] as const;
/** A child of the server may hold the pipes open after the server itself has gone. */
const DRAIN_MS = 200;

export interface StdioOptions {
  redactor: Redactor;
  signal?: AbortSignal;
  onStderr?: (line: string) => void;
  stopMs?: number;
}

export function openStdio(
  launch: StdioTransport<string>,
  listener: Listener,
  { redactor, signal, onStderr, stopMs = GRACE_MS[1] }: StdioOptions,
): Channel {
  const { child, tree } = start(launch, signal);
  const stdout = readStdout(listener);
  let stderr = '';
  child.stdout?.setEncoding('utf8').on('data', stdout.push);
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-KEPT_STDERR);
  });
  if (onStderr && child.stderr) {
    eachLine(child.stderr, (line) => onStderr(redactor.text(stripVTControlCharacters(line))));
  }
  // A broken pipe means that the server has exited, which is reported below.
  child.stdin?.on('error', () => {});

  const drained = new Promise((resolve) => child.once('close', resolve));
  const exited = new Promise<true>((resolve) => {
    child.on('error', (error) => {
      listener.onEnd(new ProbeFailure(spawnFinding(launch, error)));
      resolve(true);
    });
    child.once('exit', async (code, killedBy) => {
      resolve(true);
      await within(DRAIN_MS, drained);
      stdout.flush();
      const finding = exitFinding(launch, code, killedBy, stderrTail());
      listener.onEnd(new ProbeFailure(finding, 'exited'));
    });
  });

  function stderrTail(): string[] {
    const text = redactor.text(stripVTControlCharacters(stderr));
    // The cut may have gone through a credential, whose other half no longer matches.
    const whole = stderr.length < KEPT_STDERR ? text : text.slice(text.length / 2);
    return relevantLines(whole);
  }

  function endInput(): void {
    tree.note();
    child.stdin?.end();
  }

  return {
    async send(message): Promise<void> {
      if (child.stdin?.writable) child.stdin.write(`${JSON.stringify(message)}\n`);
    },
    endInput,
    stderrTail,
    async close(): Promise<void> {
      endInput();
      if (!(await within(GRACE_MS[0], exited))) {
        tree.terminate();
        await within(stopMs, exited);
      }
      tree.kill();
      await within(DRAIN_MS, drained);
      stdout.flush();
      for (const pipe of child.stdio) pipe?.destroy();
    },
  };
}

function start(launch: StdioTransport<string>, signal?: AbortSignal): RunningProcess {
  const { command, args, env, cwd } = launch;
  try {
    return startProcess([command, ...args], { cwd, env, signal, stdio: 'pipe' });
  } catch (error) {
    throw new ProbeFailure(spawnFinding(launch, error));
  }
}

/** Unlike readline, it does not keep a line that never ends. */
function eachLine(stream: Readable, onLine: (line: string) => void): void {
  let open = '';
  // Half of a credential would not be recognised, so a line is shown whole or not at all.
  const emit = (line: string): void =>
    onLine(line.length > KEPT_STDERR ? '[a line too long to show]' : line);
  stream.on('data', (text: string) => {
    const lines = (open + text).split(/\r?\n/);
    open = (lines.pop() ?? '').slice(0, KEPT_STDERR + 1);
    lines.forEach(emit);
  });
  stream.once('close', () => open && emit(open));
}

/** The end of a log, less the runtime's own stack frames, which would push the cause out. */
function relevantLines(text: string): string[] {
  return text
    .split(/\r\n?|\n/)
    .filter((line) => line.trim() && !/^\s+at .*\bnode:|^Node\.js v\d/.test(line))
    .slice(-SHOWN_LINES);
}
