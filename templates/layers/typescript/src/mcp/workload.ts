import { ToolError, ToolErrorCode } from './errors.ts';
import { settlesWithin } from './services.ts';

const MOST_RUNNING = 2048;
/** Code that never ends must not take a place for good, or the server would stay full. */
const ABANDONED_MS = 5 * 60_000;

/** Counts the calls whose code is running, whether or not a client still waits for them. */
export class Workload {
  /** Set by a transport that has more to check. Throws a ToolError to refuse a call. */
  beforeCall: (() => void) | undefined;
  #running = 0;

  admit(): void {
    this.beforeCall?.();
    if (this.#running < MOST_RUNNING) return;
    const message = `The server is busy with ${MOST_RUNNING} calls, and did not start this one. Try again.`;
    throw new ToolError(ToolErrorCode.unavailable, message, { retryable: true });
  }

  enter(): void {
    this.#running++;
  }

  /** `abandoned` is the work of a call that was stopped, which may ignore its signal. */
  leave(abandoned?: Promise<unknown>): void {
    if (!abandoned) this.#running--;
    else void settlesWithin(abandoned, ABANDONED_MS, { ref: false }).then(() => this.leave());
  }
}
