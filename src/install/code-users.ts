import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { entriesIn } from '../agents/entries.ts';
import { locate, locationsOf, mapId } from '../agents/locations.ts';
import { AGENTS, findAgent } from '../agents/registry.ts';
import type { Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import type { JsonObject } from '../config/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import { expandValue } from '../core/values.ts';
import { spellingsOf } from '../releases/layout.ts';
import { serverOf } from '../state/launched.ts';
import { existsAsFile } from '../system/programs.ts';
import type { Session } from './session.ts';
import { readLocations } from './views.ts';

/** An entry that runs deployed code. */
export interface CodeUser {
  location: Location;
  name: string;
  /** As it is in its file. Absent if it is parked. */
  entry?: JsonObject;
  /** The words that could name a file, with references filled in. */
  words: string[];
}

export interface CodeUsers {
  entries: CodeUser[];
  /** Files that it was registered in, or that name it, and that cannot be read now. */
  unreadable: { file: string; error: CodedError }[];
}

/** The entries that run something in a deployed folder, wherever we wrote them or can see them. */
export async function usersOf(
  folder: string,
  { host, installations }: Session,
): Promise<CodeUsers> {
  const recorded = installations.all.flatMap(({ project, entries = {} }) =>
    Object.entries(entries).flatMap(([id, { agent, scope, format, deployment }]): Location[] => {
      if (deployment !== basename(folder)) return [];
      const [path, key] = JSON.parse(id);
      return [{ agent: findAgent(agent), scope, file: { path, format }, key, root: project }];
    }),
  );
  const everywhere = [
    ...recorded,
    ...AGENTS.flatMap((agent) => locationsOf(agent, host)),
    ...(await everyLocalScope(host)),
  ];
  const locations = [
    ...new Map(everywhere.toReversed().map((one) => [mapId(one), one])).values(),
  ].reverse();
  const views = await readLocations(locations, host, { switches: false });

  const entries = locations.flatMap((location) => {
    const view = views.get(location.file.path);
    if (!view || view instanceof CodedError) return [];
    const present = entriesIn(location, view);
    const parked = installations
      .parkedIn(location)
      .map(([name, { entry }]) => [name, entry] as const);
    return [...new Map([...parked, ...present])].flatMap(([name, entry]) => {
      const user = {
        location,
        name,
        entry: present.get(name),
        words: wordsIn(serverOf(location.agent, entry, installations), host),
      };
      return runs(user, folder, host) ? [user] : [];
    });
  });
  const mentions = (file: string): boolean => {
    const text = existsAsFile(file) ? readFileSync(file, 'utf8').replaceAll('\\\\', '\\') : '';
    return runs({ words: [text] }, folder, host);
  };
  const unreadable = [...views].flatMap(([file, error]) => {
    const isRecorded = recorded.some((location) => location.file.path === file);
    return error instanceof CodedError &&
      (isRecorded || (error.code === 'bad-config' && mentions(file)))
      ? [{ file, error }]
      : [];
  });
  return { entries, unreadable };
}

/** Whether an entry names this file, or anything in this folder. */
export function runs({ words }: Pick<CodeUser, 'words'>, path: string, host: Host): boolean {
  const names = (word: string, spelling: string): boolean =>
    word.split(spelling).some((rest, at) => at > 0 && !/^[\w.-]/.test(rest));
  const likely = words.filter((word) => word.includes(basename(path)));
  return likely.some((word) => spellingsOf(path, host).some((spelling) => names(word, spelling)));
}

/** An entry written by hand may get there through a variable, a shell or its working folder. */
function wordsIn(spec: ServerSpec | undefined, { env }: Host): string[] {
  if (spec?.transport !== 'stdio') return [];
  return [spec.command, ...spec.args, spec.cwd ?? ''].map((word) => expandValue(word, env));
}

/** The local scope of each project, for the agents that keep them all in their user file. */
export async function everyLocalScope(host: Host): Promise<Location[]> {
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
