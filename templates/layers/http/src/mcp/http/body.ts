import type { IncomingMessage } from 'node:http';
import { LIMITS } from './limits.ts';
import { Refusal } from './refusal.ts';

const JSON_TYPE = /^application\/json\s*(;|$)/i;
const EMPTY = Buffer.alloc(0);
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Reads a request's body. `reserve` hears of the memory that a large one needs, and may throw. */
export function readBody(
  request: IncomingMessage,
  reserve: (bytes: number) => void,
): Promise<Buffer> {
  if (!JSON_TYPE.test(request.headers['content-type'] ?? '')) {
    throw new Refusal(415, 'unsupported_media_type', 'Send Content-Type: application/json.');
  }
  let reserved = 0;
  function makeRoom(needed: number, wanted = needed): void {
    if (needed > LIMITS.bodyBytes) throw tooLarge();
    if (needed <= reserved) return;
    const room = Math.min(wanted, LIMITS.bodyBytes);
    if (room > LIMITS.smallBodyBytes) reserve(room - reserved);
    reserved = room;
  }
  makeRoom(Number(request.headers['content-length'] ?? 0));

  return new Promise((resolve, reject) => {
    let body: Buffer = EMPTY;
    let size = 0;
    const finish = (): void => resolve(size < body.length ? body.subarray(0, size) : body);
    const collect = (chunk: Buffer): void => {
      try {
        makeRoom(size + chunk.length, 2 * (size + chunk.length));
        body = append(body, size, chunk, reserved);
        size += chunk.length;
      } catch (refusal) {
        // The rest flows on unread: closing now would lose the refusal for a client still sending.
        request.off('data', collect).off('end', finish);
        body = EMPTY;
        reject(refusal);
      }
    };
    request.on('data', collect).on('end', finish);
    request.on('error', () => reject(new Refusal(400, 'incomplete_body', 'The body was cut off.')));
  });
}

/** The JSON value in a body, or `undefined` if it holds none. */
export function parseBody(body: Buffer): unknown {
  try {
    return JSON.parse(utf8.decode(body));
  } catch {
    return undefined;
  }
}

/** One growing buffer, since a list of one-byte chunks takes a hundred times their size. */
function append(body: Buffer, size: number, chunk: Buffer, capacity: number): Buffer {
  if (size === 0) return chunk;
  const roomy = size + chunk.length > body.length ? Buffer.concat([body], capacity) : body;
  chunk.copy(roomy, size);
  return roomy;
}

function tooLarge(): Refusal {
  const megabytes = LIMITS.bodyBytes / 1024 / 1024;
  return new Refusal(413, 'body_too_large', `A request body can be at most ${megabytes} MB.`);
}
