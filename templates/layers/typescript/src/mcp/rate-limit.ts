import { ConfigError } from './errors.ts';

/** A caller that has been quiet may make this many seconds' worth of calls at once. */
const BURST_S = 10;

/** A token bucket for each caller. */
export class RateLimiter {
  readonly perSecond: number;
  readonly burst: number;
  readonly #buckets = new Map<string, { calls: number; at: number }>();
  #sweptAt = 0;

  constructor(perSecond: number) {
    this.perSecond = perSecond;
    this.burst = perSecond * BURST_S;
  }

  /** Counts the calls and returns 0, or else returns the whole seconds until they would fit. */
  take(caller: string, calls: number): number {
    const now = performance.now() / 1000;
    if (now - this.#sweptAt > BURST_S) this.#sweep(now);
    let bucket = this.#buckets.get(caller);
    if (!bucket) {
      bucket = { calls: this.burst, at: now };
      this.#buckets.set(caller, bucket);
    }
    bucket.calls = Math.min(this.burst, bucket.calls + (now - bucket.at) * this.perSecond);
    bucket.at = now;
    if (bucket.calls < calls) return Math.ceil((calls - bucket.calls) / this.perSecond);
    bucket.calls -= calls;
    return 0;
  }

  explain(waitS: number): string {
    return `Too many calls: MCP_RATE_LIMIT allows ${this.perSecond} a second. Wait ${waitS} s.`;
  }

  /** A bucket that has filled up again is the same as none. */
  #sweep(now: number): void {
    this.#sweptAt = now;
    for (const [caller, { at }] of this.#buckets) {
      if (now - at > BURST_S) this.#buckets.delete(caller);
    }
  }
}

/** The limiter that `MCP_RATE_LIMIT` asks for, or none if that is 0. */
export function readRateLimit(byDefault: number): RateLimiter | undefined {
  const text = process.env.MCP_RATE_LIMIT?.trim();
  const perSecond = text ? Number(text) : byDefault;
  if (!Number.isSafeInteger(perSecond) || perSecond < 0) {
    throw new ConfigError(
      `MCP_RATE_LIMIT must be a whole number of calls a second, or 0 for no limit, not "${text}".`,
    );
  }
  return perSecond > 0 ? new RateLimiter(perSecond) : undefined;
}
