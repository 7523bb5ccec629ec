import { entryPath } from '../agents/entries.ts';
import { groupBy } from '../core/group-by.ts';
import type { Registered } from '../install/inventory.ts';
import { entryKey, type Plan, stepAt } from '../install/plan.ts';
import { fixEntry, staticFindings } from './entry-rules.ts';

/** One step for each entry that can be fixed, however many agents read it. */
export function planFixes(entries: Registered[]): Plan {
  const fixable = entries.filter(
    ({ state, location, entry }) =>
      state === 'on' && staticFindings(location.agent, entry).some(({ fixed }) => fixed),
  );
  const steps = groupBy(fixable, entryKey).map((group) => {
    const [{ name, location, entry }] = group;
    const path = entryPath(location, name);
    const value = fixEntry(
      group.map((registered) => registered.location.agent),
      entry,
    );
    return stepAt(group[0], 'updated', {
      edits: [{ path, value }],
      expects: [{ path, value: entry }],
    });
  });
  return { command: 'doctor --fix', steps, notes: [], isStrict: true };
}
