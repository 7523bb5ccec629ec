import type { JsonObject } from '../config/types.ts';
import { formatDuration } from '../core/duration.ts';
import type { ServerSpec } from '../core/server.ts';
import type { Agent, TimeoutField } from './types.ts';

const UNIT_MS = { ms: 1, s: 1000 };

/** The nearest limit that the field can hold. Whole units round up, so no call ends early. */
export function fitTimeout(timeout: TimeoutField, wantedMs: number): number {
  const { unit, fractions, minMs = 1, maxMs = Number.POSITIVE_INFINITY } = timeout;
  const step = fractions ? 1 : UNIT_MS[unit];
  return Math.min(Math.max(Math.ceil(wantedMs / step) * step, minMs), maxMs);
}

/** The limit that the agent takes from the entry. One below its minimum is ignored. */
export function readTimeout(
  timeout: TimeoutField | undefined,
  entry: JsonObject,
): number | undefined {
  const amount = timeout && entry[timeout.field];
  if (!timeout || typeof amount !== 'number') return undefined;
  const milliseconds = Math.round(amount * UNIT_MS[timeout.unit]);
  if (milliseconds < (timeout.minMs ?? 1)) return undefined;
  return Math.min(milliseconds, timeout.maxMs ?? milliseconds);
}

/** Sets the limits that the spec gives, and returns a note for each that is not kept exactly. */
export function writeTimeouts(agent: Agent, spec: ServerSpec, entry: JsonObject): string[] {
  const write = (
    what: string,
    timeout?: TimeoutField,
    wantedMs?: number,
    advice = '',
  ): string[] => {
    if (wantedMs === undefined) return [];
    if (!timeout) return [`${agent.name} has no ${what} setting${advice && `: ${advice}`}.`];
    const fitted = fitTimeout(timeout, wantedMs);
    entry[timeout.field] = fitted / UNIT_MS[timeout.unit];
    if (fitted === wantedMs) return [];
    const [wanted, written] = [wantedMs, fitted].map(formatDuration);
    return [`${agent.name} cannot take a ${what} of ${wanted}, so it gets ${written}.`];
  };
  return [
    ...write('call timeout', agent.timeout, spec.timeoutMs),
    ...write('start-up timeout', agent.startupTimeout, spec.startupTimeoutMs, agent.startupAdvice),
  ];
}
