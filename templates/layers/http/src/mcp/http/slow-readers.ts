import type { ServerResponse } from 'node:http';
import { LIMITS } from './limits.ts';

/** The responses that have had bytes waiting. */
const watched = new Set<ServerResponse>();
let clock: NodeJS.Timeout | undefined;
let tickedAt = 0;
let resumedAt = Number.NEGATIVE_INFINITY;

/** Call after a write. Counts what the client has not taken, and cuts it off if it stops reading. */
export function watchReader(response: ServerResponse): void {
  if (response.writableLength === 0 || response.destroyed || watched.has(response)) return;
  if (!clock) {
    tickedAt = performance.now();
    clock = setInterval(tick, LIMITS.stalledMs / 10).unref();
  }
  watched.add(response);
  response.on('close', () => watched.delete(response));
  // Each byte that gets through restarts this timeout, a stream's heartbeats included.
  response.setTimeout(LIMITS.stalledMs, () => {
    tick();
    if (tickedAt - resumedAt > LIMITS.stalledMs) response.destroy();
    else response.setTimeout(LIMITS.stalledMs);
  });
}

/** Notices when the server itself stood still, as in a long computation. No reader is to blame. */
function tick(): void {
  const now = performance.now();
  if (now - tickedAt > LIMITS.stalledMs / 2) resumedAt = now;
  tickedAt = now;
}

export function isBackedUp(): boolean {
  let bytes = 0;
  // One huge answer on a slow line must not shut everyone else out.
  for (const { writableLength } of watched)
    bytes += Math.min(writableLength, LIMITS.unsentBytes / 4);
  return bytes > LIMITS.unsentBytes;
}

/** The client is so far behind that it should get results only, and no more notifications. */
export function isBehind({ writableLength }: ServerResponse): boolean {
  // The streams share their allowance, so that many slow readers cost no more than a few.
  return writableLength > Math.min(LIMITS.backlogBytes, LIMITS.unsentBytes / 2 / watched.size);
}
