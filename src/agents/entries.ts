import { isObject } from '../config/tree.ts';
import type { ConfigView, Edit, Json, JsonObject, KeyPath } from '../config/types.ts';
import type { Agent, Location } from './types.ts';

/** What to open the location's file for. */
export function pathsToRead({ agent, key }: Location): KeyPath[] {
  return [key, ...Object.keys(agent.seed ?? {}).map((name) => [name])];
}

export function entryPath({ agent, key }: Location, name: string): KeyPath {
  return [...key, agent.list ? { name } : name];
}

/** The switch that the agent obeys in this map. */
export function switchIn({ agent, key }: Location): Agent['off'] {
  return (key.at(-1) === agent.innerKey && agent.innerOff) || agent.off;
}

/** The location's entries by name, in file order. `decodeEntry` tells which are servers. */
export function entriesIn({ agent, key }: Location, view: ConfigView): Map<string, JsonObject> {
  const map = view.get(key);
  const pairs: [Json | undefined, Json][] = Array.isArray(map)
    ? map.map((item) => [agent.list && isObject(item) ? item.name : undefined, item])
    : Object.entries(isObject(map) ? map : {});
  const entries = new Map<string, JsonObject>();
  for (const [name, entry] of pairs) {
    const isInnerMap = name === agent.innerKey && key.at(-1) === agent.key;
    if (typeof name === 'string' && isObject(entry) && !isInnerMap) entries.set(name, entry);
  }
  return entries;
}

/** The top-level settings to add along with an entry, so that the agent accepts the file. */
export function seedEdits({ agent }: Location, view: ConfigView): Edit[] {
  return Object.entries(agent.seed ?? {})
    .filter(([name]) => view.get([name]) === undefined)
    .map(([name, value]) => ({ path: [name], value }));
}
