import { sep } from 'node:path';
import { decodeEntry } from '../agents/decode.ts';
import { entriesIn } from '../agents/entries.ts';
import { locate, locationsOf, mapId } from '../agents/locations.ts';
import { AGENTS, findAgent } from '../agents/registry.ts';
import type { Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import { toJson } from '../config/tree.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import { expandValue } from '../core/values.ts';
import { deploymentFolder } from '../releases/store.ts';
import { readParking } from '../state/parked.ts';
import { editStore, readStore } from '../state/store.ts';
import { expected } from './apply.ts';
import { readLocations } from './inventory.ts';

type Site = Omit<Location, 'agent'> & { agent: string };

/** Notes where a deployed server is registered: another project's scope is out of sight later. */
export async function rememberSites(name: string, sites: Location[], host: Host): Promise<void> {
  const edits = sites.map((location) => ({
    path: ['deployed', name, mapId(location)],
    value: toJson({ ...location, agent: location.agent.id } satisfies Site),
  }));
  await editStore(host, 'deployed', edits);
}

export interface Users {
  /** The entries that run the deployed copy, parked ones too. */
  entries: { location: Location; name: string }[];
  /** Files that it was registered in, and that cannot be read now. */
  unreadable: string[];
}

export async function usersOf(deployment: string, host: Host): Promise<Users> {
  const store = await readStore(host, 'deployed');
  const sites = Object.values(store.get(['deployed', deployment]) ?? {}) as Site[];
  const everywhere = [
    ...sites.map((site) => ({ ...site, agent: findAgent(site.agent) })),
    ...AGENTS.flatMap((agent) => locationsOf(agent, host)),
    ...(await everyLocalScope(host)),
  ];
  const locations = [...new Map(everywhere.map((one) => [mapId(one), one])).values()];
  const [views, parking] = await Promise.all([readLocations(locations, host), readParking(host)]);

  const entries = locations.flatMap((location) => {
    const view = views.get(location.file.path);
    if (!view || view instanceof CodedError) return [];
    const parked = [...parking(location)].map(([name, { entry }]) => [name, entry] as const);
    return [...new Map([...parked, ...entriesIn(location, view)])].flatMap(([name, entry]) => {
      const spec = decodeEntry(location.agent, entry);
      return spec && runs(spec, deployment, host) ? [{ location, name }] : [];
    });
  });
  const files = sites.map(({ file }) => file.path);
  return { entries, unreadable: files.filter((file) => views.get(file) instanceof CodedError) };
}

/** The local scope of each project, for the agents that keep them all in their user file. */
async function everyLocalScope(host: Host): Promise<Location[]> {
  const locations: Location[] = [];
  for (const agent of AGENTS) {
    if (!agent.local || !('section' in agent.local)) continue;
    const { section } = agent.local;
    const { file } = locate(agent, 'user', host);
    const view = await readConfig(file, [[section]]).catch(expected);
    for (const root of Object.keys(view instanceof CodedError ? {} : (view.get([section]) ?? {}))) {
      locations.push({ agent, scope: 'local', file, key: [section, root, agent.key], root });
    }
  }
  return locations;
}

/** An entry written by hand may get there through `${HOME}`, a shell or its working folder. */
function runs(spec: ServerSpec, deployment: string, host: Host): boolean {
  if (spec.transport !== 'stdio') return false;
  const folder = deploymentFolder(host, deployment) + sep;
  return [spec.command, ...spec.args, spec.cwd ?? ''].some((word) =>
    (expandValue(word, host.env) + sep).includes(folder),
  );
}
