import { expandsAt, passesOn } from '../agents/syntax.ts';
import type { Location } from '../agents/types.ts';
import type { Host } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import type { Value } from '../core/values.ts';

export const NETWORK_VARIABLE = /^((https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i;

/**
 * An agent reaches a URL through the user's proxy, and the bridge must too, though some agents
 * withhold those variables from a server. They are passed by name, as their values move with the user.
 */
export function networkVariables(
  location: Location,
  spec: ServerSpec,
  present: string[],
  { env }: Host,
): { env: Record<string, Value>; notes: string[] } {
  const { agent } = location;
  const isWithheld =
    spec.transport !== 'stdio' && (agent.inherits === 'basics' || agent.inherits === 'session');
  const names = Object.keys(isWithheld ? env : {}).filter(
    (name) => NETWORK_VARIABLE.test(name) && env[name] && !present.includes(name),
  );
  if (names.length === 0 || passesOn(agent) || expandsAt(location, 'env')) {
    const references = names.map((variable) => [variable, [{ variable, fallback: '' }]]);
    return { env: Object.fromEntries(references), notes: [] };
  }
  const note = `${agent.name} does not pass on ${listOf(names)}. If the URL needs that, set it under "env" in the entry.`;
  return { env: {}, notes: [note] };
}
