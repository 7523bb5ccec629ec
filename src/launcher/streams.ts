import { Writable } from 'node:stream';
import { Message } from './message.ts';

const LINE_FEED = 10;
const LONGEST_LINE_MB = 256;

export type Send = (to: Writable, message: Message) => void;

/**
 * Cuts what is written to it into messages. It takes no more while a stream that `handle` sent to
 * is full, so a slow reader holds up the writer as it would without us.
 */
export function messageSink(handle: (message: Message, send: Send) => void): Writable {
  const full = new Set<Writable>();
  let [pieces, size]: [Buffer[], number] = [[], 0];
  const send: Send = (to, { line }) => {
    if (to.writable && !to.write(line)) full.add(to);
  };
  const take = (last: Buffer): void => {
    const line = size === 0 ? last : Buffer.concat([...pieces, last]);
    [pieces, size] = [[], 0];
    handle(new Message(line), send);
  };

  return new Writable({
    write(chunk: Buffer, _, done): void {
      let from = 0;
      for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, from)) {
        take(chunk.subarray(from, end + 1));
        from = end + 1;
      }
      if (from < chunk.length) pieces.push(chunk.subarray(from));
      size += chunk.length - from;
      if (size > LONGEST_LINE_MB * 2 ** 20) {
        done(new Error(`A message is longer than ${LONGEST_LINE_MB} MB.`));
      } else if (full.size === 0) done();
      else {
        void Promise.all([...full].map(drained)).then(() => done());
        full.clear();
      }
    },
    final(done): void {
      if (size > 0) take(Buffer.alloc(0));
      done();
    },
  });
}

function drained(stream: Writable): Promise<void> {
  return new Promise((resolve) => {
    const go = (): void => {
      stream.off('drain', go).off('close', go).off('finish', go);
      resolve();
    };
    if (stream.writableNeedDrain) stream.on('drain', go).on('close', go).on('finish', go);
    else resolve();
  });
}

/** Resolves once the stream has dealt with all that it was given, or has failed. */
export function closing(stream: Writable): Promise<void> {
  return new Promise((resolve) => stream.once('close', resolve));
}
