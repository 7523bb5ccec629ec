import { CodedError, expected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { type CarriedData, carryData } from '../releases/carry.ts';
import { type CachedPackage, findCached } from '../releases/packages/runner-cache.ts';
import type { Package } from '../releases/types.ts';
import { isGoingAhead, type Plan, withSkips } from './plan.ts';

/** Where the runner keeps the version that a project's entry names. */
export function cacheFor(
  exact: Package,
  { settings }: Pick<CarriedData, 'settings'>,
  context: Context,
): Promise<CachedPackage | undefined> {
  return findCached(exact, `${exact.name}@${exact.version}`, context, settings);
}

/** Copies the data into the cache that verification has made. If that fails, every step is skipped. */
export async function carryToCache(plan: Plan, context: Context): Promise<Plan> {
  if (!plan.toCache || !plan.steps.some(isGoingAhead)) return plan;
  const { carried, exact } = plan.toCache;
  try {
    const cache = await cacheFor(exact, carried, context);
    if (cache) return { ...plan, notes: [...plan.notes, ...carryData(carried, cache.folder)] };
    const message = `${exact.name} has data, and npx or uvx has no copy of ${exact.version} to put that in.`;
    throw new CodedError('data-not-copied', message, { hint: 'Leave --no-verify out.' });
  } catch (cause) {
    const error = expected(cause);
    return withSkips(plan, () => error);
  }
}
