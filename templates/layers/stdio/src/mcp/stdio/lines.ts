import type { Readable } from 'node:stream';

export const MAX_MESSAGE_MB = 16;
const MAX_BYTES = MAX_MESSAGE_MB * 1024 * 1024;
/** How much is kept from each end of a line that is too long. */
const EDGE_BYTES = 1024;
const NEWLINE = 0x0a;

interface LineHandlers {
  lines(texts: string[]): void;
  tooLong(start: string, end: string): void;
  end(): void;
}

/** Splits a stream into lines, without ever holding more than the limit. */
export function readLines(input: Readable, on: LineHandlers): void {
  let pieces: Buffer[] = [];
  let size = 0;

  function hold(piece: Buffer): void {
    pieces.push(piece);
    size += piece.length;
    if (size <= MAX_BYTES) return;
    const all = Buffer.concat(pieces);
    pieces = [Buffer.concat([all.subarray(0, EDGE_BYTES), all.subarray(-EDGE_BYTES)])];
  }

  function release(): void {
    const bytes = Buffer.concat(pieces);
    const fits = size <= MAX_BYTES;
    pieces = [];
    size = 0;
    if (fits) on.lines([bytes.toString()]);
    else on.tooLong(bytes.toString('utf8', 0, EDGE_BYTES), bytes.toString('utf8', EDGE_BYTES));
  }

  input.on('data', (chunk: Buffer) => {
    const last = chunk.lastIndexOf(NEWLINE);
    let start = 0;
    if (size > 0 && last >= 0) {
      start = chunk.indexOf(NEWLINE);
      hold(chunk.subarray(0, start));
      release();
    }
    // A chunk is far smaller than the limit, so the lines that lie wholly within it all fit.
    if (last > start) on.lines(chunk.toString('utf8', start, last).split('\n'));
    if (last + 1 < chunk.length) hold(chunk.subarray(last + 1));
  });
  input.once('error', on.end).once('end', () => {
    release();
    on.end();
  });
}
