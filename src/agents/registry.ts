import { usageError } from '../core/errors.ts';
import { suggest } from '../core/suggest.ts';
import { EDITORS } from './records/editors.ts';
import { TERMINALS } from './records/terminals.ts';
import { TESTED } from './records/tested.ts';
import type { Agent } from './types.ts';

/** Claude Code comes first. */
export const AGENTS: readonly Agent[] = [...TESTED, ...EDITORS, ...TERMINALS];

/** The agent with this id or alias. */
export function findAgent(id: string): Agent {
  const wanted = id.trim().toLowerCase();
  const found = AGENTS.find((agent) => agent.id === wanted || agent.aliases?.includes(wanted));
  if (found) return found;
  const ids = AGENTS.map((agent) => agent.id);
  throw usageError('unknown-agent', `Unknown agent "${id}".`, suggest(wanted, ids));
}

/** The agents that `--agent` values name, repeated or comma-separated, each once. */
export function findAgents(values: readonly string[]): Agent[] {
  const ids = values.flatMap((value) => value.split(','));
  return [...new Set(ids.map(findAgent))];
}
