import { decodeEntry } from '../agents/decode.ts';
import { entryProblems } from '../agents/problems.ts';
import type { Agent } from '../agents/types.ts';
import type { JsonObject } from '../config/types.ts';
import { advice, type Finding, fault } from '../probe/findings.ts';
import { missingTimeout, movedTimeout } from './timeouts.ts';

export interface Ailment extends Finding {
  /** The entry without it, where getting there takes no judgement. */
  mended?: JsonObject;
}

const RULES = {
  rejected: 'entry-rejected',
  'ignored-timeout': 'timeout-ignored',
  'ignored-field': 'field-ignored',
};

/** What is wrong with an entry by itself, whatever its server does. */
export function ailmentsOf(agent: Agent, entry: JsonObject): Ailment[] {
  const spec = decodeEntry(agent, entry);
  const problems = entryProblems(agent, entry).map(({ kind, message, hint, mended }) => ({
    ...(kind === 'rejected' ? fault : advice)(RULES[kind], message, hint),
    mended:
      mended ?? (kind === 'ignored-timeout' ? spec && movedTimeout(agent, spec, entry) : undefined),
  }));
  return [...problems, ...(spec ? missingTimeout(agent, spec, entry) : [])];
}

/** Mends one rule at a time, as each mend is made from the entry that the last one left. */
export function mend(agents: Agent[], entry: JsonObject): JsonObject {
  let current = entry;
  for (const agent of agents) {
    for (const rule of [...Object.values(RULES), 'timeout-missing']) {
      const ailment = ailmentsOf(agent, current).find((one) => one.rule === rule);
      current = ailment?.mended ?? current;
    }
  }
  return current;
}
