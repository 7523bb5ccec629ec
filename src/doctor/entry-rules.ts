import { decodeEntry } from '../agents/decode.ts';
import { entryProblems } from '../agents/problems.ts';
import type { Agent } from '../agents/types.ts';
import type { JsonObject } from '../config/types.ts';
import { errorFinding, warningFinding } from '../probe/findings.ts';
import { missingTimeout, movedTimeout } from './timeouts.ts';
import type { FixableFinding } from './types.ts';

const RULES = {
  rejected: 'entry-rejected',
  'ignored-timeout': 'timeout-ignored',
  'ignored-field': 'field-ignored',
};

/** What is wrong with an entry by itself, whatever its server does. */
export function staticFindings(agent: Agent, entry: JsonObject, off = agent.off): FixableFinding[] {
  const spec = decodeEntry(agent, entry);
  const problems = entryProblems(agent, entry, off).map(({ kind, message, hint, fixed }) => ({
    ...(kind === 'rejected' ? errorFinding : warningFinding)(RULES[kind], message, hint),
    fixed:
      fixed ?? (kind === 'ignored-timeout' ? spec && movedTimeout(agent, spec, entry) : undefined),
  }));
  return [...problems, ...(spec ? missingTimeout(agent, spec, entry) : [])];
}

/** One rule at a time, as each fix starts from the result of the one before. */
export function fixEntry(agents: Agent[], entry: JsonObject): JsonObject {
  let current = entry;
  for (const agent of agents) {
    for (const rule of [...Object.values(RULES), 'timeout-missing']) {
      const finding = staticFindings(agent, current).find((one) => one.rule === rule);
      current = finding?.fixed ?? current;
    }
  }
  return current;
}
