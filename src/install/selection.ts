import { findAgent, findAgents } from '../agents/registry.ts';
import type { Agent } from '../agents/types.ts';
import { usageError } from '../core/errors.ts';
import { SCOPES } from '../core/server.ts';
import type { NameRequest, Selection } from './requests.ts';

export type { NameRequest, Selection };

/** The agents that the user chose, if any. */
export function namedAgents({ agents = [], scope, configFile }: Selection): Agent[] | undefined {
  if (scope !== undefined && !SCOPES.includes(scope)) {
    throw usageError('usage', `Unknown scope "${scope}".`, `Choose from: ${SCOPES.join(', ')}.`);
  }
  const named = findAgents(agents);
  if (configFile === undefined) return named.length > 0 ? named : undefined;
  if (named.length === 1) return named;
  if (named.length === 0 && !/\.ya?ml$/i.test(configFile)) {
    return [findAgent(/\.toml$/i.test(configFile) ? 'codex' : 'claude-code')];
  }
  throw usageError(
    'usage',
    '--config-file needs one agent, whose format the file is in.',
    'Name that agent with --agent.',
  );
}
