import { readTimeout, writeTimeouts } from '../agents/timeouts.ts';
import type { Agent } from '../agents/types.ts';
import type { JsonObject } from '../config/types.ts';
import { formatDuration } from '../core/duration.ts';
import { DEFAULT_TIMEOUT_MS, type ServerSpec, TIMEOUT_VARIABLE } from '../core/server.ts';
import { warningFinding } from '../probe/findings.ts';
import type { FixableFinding } from './types.ts';

const ENDLESS_MS = 2 * 3_600_000;

function withTimeout(agent: Agent, spec: ServerSpec, entry: JsonObject, ms: number): JsonObject {
  const fixed = { ...entry };
  writeTimeouts(agent, { ...spec, timeoutMs: ms, startupTimeoutMs: undefined }, fixed);
  return fixed;
}

/** Where the agent would wait without end, or for less than a server is given by default. */
export function missingTimeout(
  agent: Agent,
  spec: ServerSpec,
  entry: JsonObject,
): FixableFinding[] {
  const { timeout } = agent;
  if (!timeout || timeout.field in entry || 'timeout' in entry) return [];
  const { defaultMs = DEFAULT_TIMEOUT_MS } = timeout;
  if (defaultMs >= DEFAULT_TIMEOUT_MS && defaultMs < ENDLESS_MS) return [];
  const own = spec.transport === 'stdio' ? Number(spec.env[TIMEOUT_VARIABLE]) : 0;
  const wanted = own > 0 ? own : DEFAULT_TIMEOUT_MS;
  const outcome =
    defaultMs < ENDLESS_MS
      ? `ends each call after ${formatDuration(defaultMs)}`
      : 'may wait for hours on a call that hangs';
  const message = `It has no timeout, so ${agent.name} ${outcome}.`;
  const fixed = withTimeout(agent, spec, entry, wanted);
  const hint = `Set "${timeout.field}" to ${fixed[timeout.field]}, which is ${formatDuration(wanted)}.`;
  return [{ ...warningFinding('timeout-missing', message, hint), fixed }];
}

/** A `timeout` in quotes, or where the agent has another name for it, moved to where it is read. */
export function movedTimeout(
  agent: Agent,
  spec: ServerSpec,
  entry: JsonObject,
): JsonObject | undefined {
  const { timeout: written, ...rest } = entry;
  const amount = typeof written === 'string' || typeof written === 'number' ? Number(written) : 0;
  if (!agent.timeout || !(amount > 0)) return undefined;
  if (readTimeout(agent.timeout, rest) !== undefined) return rest;
  return withTimeout(agent, spec, rest, amount < 1000 ? amount * 1000 : amount);
}
