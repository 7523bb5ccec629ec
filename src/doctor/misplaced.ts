import type { Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import { isObject } from '../config/tree.ts';
import type { Inventory } from '../install/inventory.ts';
import { type Finding, quotedList, warningFinding } from '../probe/findings.ts';

const USUAL_KEYS = ['mcpServers', 'servers', 'mcp_servers'];

/** Servers under another agent's key, as when a README's snippet is pasted into the wrong file. */
export async function misplacedServers({ maps }: Inventory): Promise<[Location, Finding][]> {
  const found: [Location, Finding][] = [];
  for (const { location, view } of maps) {
    const { agent, file, key } = location;
    if (key.length > 1) continue;
    const own = view.get(key);
    const isRead = (other: string): boolean =>
      maps.some((map) => map.location.file.path === file.path && map.location.key[0] === other);
    const others = USUAL_KEYS.filter((other) => !isRead(other));
    const wider = await readConfig(
      file,
      others.map((other) => [other]),
    );
    for (const other of others) {
      const map = wider.get([other]);
      const names = Object.entries(isObject(map) ? map : {})
        .filter(([, entry]) => isObject(entry) && (entry.command ?? entry.url))
        .map(([name]) => name)
        // A file that serves several agents lists each server under both keys.
        .filter((name) => !(isObject(own) && Object.hasOwn(own, name)));
      if (names.length === 0) continue;
      const message = `${agent.name} looks for servers under "${key[0]}", but "${other}" holds ${quotedList(names)}.`;
      const hint = `Register each one for this agent, then delete "${other}".`;
      found.push([location, warningFinding('key-ignored', message, hint)]);
    }
  }
  return found;
}
