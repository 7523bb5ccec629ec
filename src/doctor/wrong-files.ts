import { decodeEntry } from '../agents/decode.ts';
import { entriesIn, entryPath } from '../agents/entries.ts';
import { foldersOf } from '../agents/folders.ts';
import { locate } from '../agents/locations.ts';
import { projectRoot } from '../agents/project-root.ts';
import { AGENTS } from '../agents/registry.ts';
import type { Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import { sameJson } from '../config/tree.ts';
import type { JsonObject } from '../config/types.ts';
import { ignoreExpected } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { Host } from '../core/host.ts';
import { entryKey, type Step, stepAt } from '../install/plan.ts';
import type { Selection } from '../install/requests.ts';
import { namedAgents } from '../install/selection.ts';
import { type Finding, warningFinding } from '../probe/findings.ts';
import { secretsOf } from '../secrets/detect.ts';
import type { PlacedServer } from '../state/trust.ts';
import { fixEntry } from './entry-rules.ts';

/** A server in a file where its agent does not look. `location` is that file. */
export interface Stray extends PlacedServer {
  entry: JsonObject;
  /** Where it belongs. */
  home: Location;
  /** What is there under its name. */
  occupant?: JsonObject;
  /** Why it cannot simply be moved. */
  obstacle?: string;
}

export async function findStrays(selection: Selection, host: Host): Promise<Stray[]> {
  if (selection.configFile) return [];
  const root = projectRoot(host);
  const strays: Stray[] = [];
  for (const agent of namedAgents(selection) ?? AGENTS) {
    for (const [path, meant] of agent.wrongFiles?.(foldersOf(host), root) ?? []) {
      const isUsers = meant === 'user';
      if ((selection.scope ?? meant) !== meant || (!isUsers && root === host.home)) continue;
      // Even a file that is meant to stay local can come with a clone.
      const place = isUsers ? ({ scope: 'user' } as const) : ({ scope: 'project', root } as const);
      const file = { path, format: 'json' } as const;
      const location: Location = { agent, ...place, file, key: [agent.key] };
      for (const [name, entry] of await entriesAt(location)) {
        const spec = decodeEntry(agent, entry);
        if (!spec) continue;
        const wouldLeak = meant === 'project' && secretsOf(spec).length > 0;
        const home = locate(agent, wouldLeak && agent.local ? 'local' : meant, host);
        const occupant = (await entriesAt(home)).get(name);
        const obstacle =
          (occupant && !sameJson(occupant, entry) && 'another server has its name there') ||
          (wouldLeak && !agent.local && 'it holds a credential, and that file may be committed') ||
          undefined;
        strays.push({ name, location, spec, entry, home, occupant, obstacle });
      }
    }
  }
  return strays;
}

async function entriesAt(location: Location): Promise<Map<string, JsonObject>> {
  const view = await readConfig(location.file, [location.key]).catch(ignoreExpected);
  return view ? entriesIn(location, view) : new Map();
}

export function strayFinding({ location, home, obstacle }: Stray): Finding {
  const message = `${location.agent.name} does not load servers from ${location.file.path}.`;
  const hint = obstacle
    ? `It belongs in ${home.file.path}, but ${obstacle}. Register it again, then delete it here.`
    : needsTrust({ location, home })
      ? `Read the entry: mcp-install doctor --fix --trust moves it to local scope, where it starts unasked.`
      : `It belongs in ${home.file.path}, where mcp-install doctor --fix moves it.`;
  return warningFinding('wrong-file', message, hint);
}

/** Out of a project's files and into the user's own, where nothing would ask before running it. */
export function needsTrust({ location, home }: Pick<Stray, 'location' | 'home'>): boolean {
  return location.scope === 'project' && home.scope !== 'project';
}

/** An entry leaves its file only once it is in the right one. Of two namesakes, the first moves. */
export function planMoves(strays: Stray[]): Step[] {
  const movable = strays.filter(({ obstacle }) => !obstacle);
  const keyOf = ({ home, name }: Stray): string => entryKey({ location: home, name });
  return groupBy(movable, keyOf).flatMap(([stray]) => {
    const { name, location, home, entry, spec, occupant } = stray;
    const [from, to] = [entryPath(location, name), entryPath(home, name)];
    return [
      stepAt({ location: home, name }, 'updated', {
        edits: occupant ? [] : [{ path: to, value: fixEntry([home.agent], entry) }],
        expects: [{ path: to, value: occupant }],
        isPrivate: home.scope !== 'project' && secretsOf(spec).length > 0,
      }),
      stepAt(stray, 'removed', {
        edits: [{ path: from, value: undefined }],
        expects: [{ path: from, value: entry }],
        phase: { after: keyOf(stray) },
        quiet: true,
        notes: [`${name} moves out of ${location.file.path}.`],
      }),
    ];
  });
}
