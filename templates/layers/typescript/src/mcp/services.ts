import { describeError } from './errors.ts';
import { log } from './log.ts';

/** How long all services together get to stop. */
export const STOP_LIMIT_MS = 4000;

/** A service as the server sees it. */
export interface Managed {
  name: string | undefined;
  /** Under `dev`, settles once the services that it replaces have let go of their resources. */
  mayStart?: Promise<unknown>;
  get(): Promise<unknown>;
  stop(): Promise<void>;
}

// Under `dev`, reloaded code brings its own copy of this file.
const KEY = Symbol.for('mcp.services');
const shared = globalThis as { [KEY]?: Set<Managed> };
shared[KEY] ??= new Set();

/** Each comes after those that it depends on. */
export const services: Set<Managed> = shared[KEY];

/** Stops the latest first. One that is slow keeps the next waiting only for its share of the time. */
export async function stopServices(which: Managed[] = [...services]): Promise<void> {
  const deadline = Date.now() + STOP_LIMIT_MS;
  const stopping = new Map<Managed, Promise<void>>();
  for (const service of which.toReversed()) {
    services.delete(service);
    const stop = service.stop().catch((error) => {
      log('error', 'service_stop_failed', { service: service.name, error: describeError(error) });
    });
    stopping.set(service, stop);
    await settlesWithin(stop, STOP_LIMIT_MS / (which.length + 1));
  }
  for (const [{ name }, stop] of stopping) {
    if (await settlesWithin(stop, deadline - Date.now())) continue;
    log('warn', 'service_abandoned', { service: name, afterMs: STOP_LIMIT_MS });
  }
}

/** With `ref: false`, the wait does not keep the process alive. */
export function settlesWithin(
  work: Promise<unknown>,
  ms: number,
  { ref = true } = {},
): Promise<boolean> {
  let timer: NodeJS.Timeout;
  const late = new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, Math.max(ms, 0), false);
    if (!ref) timer.unref();
  });
  return Promise.race([work.then(() => true), late]).finally(() => clearTimeout(timer));
}
