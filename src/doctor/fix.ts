import { entryPath } from '../agents/entries.ts';
import { mapId } from '../agents/locations.ts';
import { isObject, sameJson } from '../config/tree.ts';
import { groupBy } from '../core/group-by.ts';
import type { Decision, Operation } from '../install/apply.ts';
import type { Registered } from '../install/inventory.ts';
import { fixEntry, staticFindings } from './entry-rules.ts';

/** One operation for each entry that can be fixed, however many agents read it. */
export function fixesFor(entries: Registered[]): Operation[] {
  const fixable = entries.filter(
    ({ state, location, entry }) =>
      state === 'on' && staticFindings(location.agent, entry).some(({ fixed }) => fixed),
  );
  return groupBy(fixable, ({ location, name }) => JSON.stringify([mapId(location), name])).map(
    (group) => {
      const [{ name, location }] = group;
      const agents = group.map((registered) => registered.location.agent);
      const path = entryPath(location, name);
      return {
        name,
        location,
        decide(view): Decision {
          const entry = view.get(path);
          const value = isObject(entry) ? fixEntry(agents, entry) : entry;
          return sameJson(value, entry)
            ? { action: 'unchanged', edits: [] }
            : { action: 'updated', edits: [{ path, value }] };
        },
      };
    },
  );
}
