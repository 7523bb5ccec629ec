// stdout carries the protocol, and one stray byte on it can leave an agent waiting for hours.
// Loading this file keeps the real stream for itself and gives everyone else stderr.

import { guardChildrenIfImported } from '../children.ts';

const { stdout } = process;
const write: (text: string, done?: () => void) => boolean = stdout.write.bind(stdout);

Object.defineProperty(process, 'stdout', { configurable: true, get: () => process.stderr });
// For code that already holds the stream, as `import { stdout } from 'node:process'` does.
stdout.write = (...args: unknown[]) => Reflect.apply(process.stderr.write, process.stderr, args);
guardChildrenIfImported();

const FLUSH_LENGTH = 64 * 1024;
/** How much may wait for a client that has stopped reading. */
const BACKLOG_LENGTH = 4 * 1024 * 1024;
let queued = '';

function flush(): void {
  if (queued) write(queued);
  queued = '';
}

/** Replies that are ready together share one write, which is most of a quick call's cost. */
export function writeLine(line: string, urgent: boolean): void {
  if (!queued) process.nextTick(flush);
  queued += `${line}\n`;
  if (urgent || queued.length > FLUSH_LENGTH) flush();
}

export function isBehind(): boolean {
  return stdout.writableLength > BACKLOG_LENGTH;
}

export function onCaughtUp(listener: () => void): void {
  stdout.once('drain', listener);
}

export function onOutputLost(listener: () => void): void {
  stdout.on('error', listener);
}

/** Resolves when everything written so far has left the process. */
export async function closeOutput(): Promise<void> {
  flush();
  await new Promise<void>((done) => write('', done));
  await new Promise((done) => process.stderr.write('', done));
}
