import type { Agent } from '../agents/types.ts';
import { formatDuration } from '../core/duration.ts';
import type { Host } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import { errorFinding, type Finding } from '../probe/findings.ts';

/** The start-up limit that the user set, in the entry or in the agent's environment. */
export function chosenLimit(agent: Agent, spec: ServerSpec, { env }: Host): number | undefined {
  const fromVariable = Number(env[agent.startupLimit?.variable ?? '']);
  return spec.startupTimeoutMs ?? (fromVariable > 0 ? fromVariable : undefined);
}

function limitOf(agent: Agent, spec: ServerSpec, host: Host): number | undefined {
  const { startupTimeout, startupLimit } = agent;
  return (
    chosenLimit(agent, spec, host) ??
    (spec.transport === 'stdio' ? undefined : startupTimeout?.remoteDefaultMs) ??
    startupTimeout?.defaultMs ??
    (startupLimit?.followsTimeout ? spec.timeoutMs : undefined) ??
    startupLimit?.defaultMs
  );
}

/** A server that answered us, but later than this agent waits. The launcher answers for a lazy one. */
export function slowStart(
  agent: Agent,
  spec: ServerSpec,
  startupMs: number,
  host: Host,
): Finding | undefined {
  const limit = limitOf(agent, spec, host);
  if (spec.lazy || limit === undefined || startupMs <= limit) return undefined;
  const seconds = Math.ceil(startupMs / 1000);
  const field = agent.startupTimeout ?? (agent.startupLimit?.followsTimeout && agent.timeout);
  const amount = seconds * 2 * (field && field.unit === 's' ? 1 : 1000);
  const remedy = field
    ? `Set "${field.field}" to ${amount}`
    : `Start ${agent.name} with ${agent.startupLimit?.variable}=${amount}`;
  return errorFinding(
    'slow-start',
    `It took ${(startupMs / 1000).toFixed(1)}s to start, and ${agent.name} gives up after ${formatDuration(limit)}.`,
    `${remedy}. If it was only downloading, the next start is quicker: run doctor again.`,
  );
}
