import { setTimeout as sleep } from 'node:timers/promises';
import type { Catalog } from '../catalog.ts';
import { type Managed, services } from '../services.ts';
import { isVerifying } from '../settings.ts';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

/** Starts every service, and keeps trying those that fail. Returns a test of whether all run. */
export function startServices(catalog: Catalog): () => boolean {
  const waiting = new Set<Managed>();

  async function start(service: Managed): Promise<void> {
    waiting.add(service);
    // After a reload has stopped a service, it is no longer listed.
    for (let pause = FIRST_PAUSE_MS; services.has(service); pause *= 2) {
      try {
        await service.get();
        break;
      } catch {
        await sleep(Math.min(pause, LONGEST_PAUSE_MS), undefined, { ref: false });
      }
    }
    waiting.delete(service);
  }

  function startAll(): void {
    for (const service of services) if (!waiting.has(service)) void start(service);
  }

  if (!isVerifying()) {
    startAll();
    catalog.onChange(startAll);
  }
  return () => waiting.size === 0;
}
