import { fstatSync, writeSync } from 'node:fs';
import { systemCode } from '../core/errors.ts';

// Touching `process.stdout` or `process.stdin` loads Node's streams and sockets, which is a tenth
// of a short command's time. So they are touched only where a plain descriptor will not do.

export const [STDIN, STDOUT] = [0, 1] as const;

export function isTerminal(descriptor: typeof STDIN | typeof STDOUT): boolean {
  if (!fstatSync(descriptor).isCharacterDevice()) return false;
  return Boolean((descriptor === STDIN ? process.stdin : process.stdout).isTTY);
}

/** Writes the command's one result. A reader such as `head` may leave before its end. */
export function print(text: string): void {
  let rest = Buffer.from(text);
  try {
    while (rest.length > 0 && !isTerminal(STDOUT)) rest = rest.subarray(writeSync(STDOUT, rest));
  } catch (error) {
    // EAGAIN: a full pipe that does not block, which the stream below knows how to wait for.
    if (systemCode(error) !== 'EAGAIN') unlessReaderLeft(error);
  }
  if (rest.length > 0) process.stdout.on('error', unlessReaderLeft).write(rest);
}

function unlessReaderLeft(error: unknown): void {
  if (systemCode(error) !== 'EPIPE') throw error;
}
