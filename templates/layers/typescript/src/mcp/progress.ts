import type { JsonObject } from './schema.ts';

/** So many reports go out as they come. After that, only the latest does, once an interval. */
const BURST = 100;
const INTERVAL_MS = 100;

type Report = JsonObject & { progress: number };

/** Thins one call's progress, so that a tool may report in a tight loop. */
export class Progress {
  readonly #send: (report: Report) => void;
  #latest: Report | undefined;
  #sent = 0;
  #sentAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(send: (report: Report) => void) {
    this.#send = send;
  }

  report(report: Report): void {
    const { progress } = report;
    if (!Number.isFinite(progress) || (this.#latest && progress <= this.#latest.progress)) return;
    this.#latest = report;
    // By the clock as well, since no timer fires while a tool computes.
    if (this.#sent < BURST || performance.now() - this.#sentAt >= INTERVAL_MS) this.#flush();
    else this.#timer ??= setTimeout(() => this.#flush(), INTERVAL_MS).unref();
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#sent++;
    this.#sentAt = performance.now();
    if (this.#latest) this.#send(this.#latest);
  }
}
