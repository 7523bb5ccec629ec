import { pathsToRead } from '../agents/entries.ts';
import { type OffSwitch, offSwitch } from '../agents/off-switch.ts';
import type { Location } from '../agents/types.ts';
import type { DocumentCache } from '../config/document.ts';
import { readConfig } from '../config/file.ts';
import type { ConfigFile, ConfigView, KeyPath } from '../config/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';

export type Views = Map<string, ConfigView | CodedError>;

/** Each file of the locations, by path, opened for their maps and switches. */
export async function readLocations(
  locations: Location[],
  host: Host,
  { switches = true, documents }: { switches?: boolean; documents?: DocumentCache } = {},
): Promise<Views> {
  const wanted = new Map<string, { file: ConfigFile; paths: KeyPath[] }>();
  const want = (file: ConfigFile, paths: KeyPath[]): void => {
    wanted.set(file.path, { file, paths: [...(wanted.get(file.path)?.paths ?? []), ...paths] });
  };
  for (const location of locations) {
    want(location.file, pathsToRead(location));
    const list = switches && offList(location, host);
    if (list) want(list.file, [list.path]);
  }
  const views: Views = new Map();
  for (const { file, paths } of wanted.values()) {
    views.set(file.path, await readConfig(file, paths, documents).catch(expected));
  }
  return views;
}

/** Where the agent lists the names that are off, if that is its kind of switch. */
function offList(location: Location, host: Host): OffSwitch | undefined {
  return 'list' in (location.agent.off ?? {}) ? offSwitch(location, '', host) : undefined;
}

export function switchReader(
  location: Location,
  views: Views,
  host: Host,
): (name: string) => boolean {
  const current = (at?: OffSwitch): ReturnType<ConfigView['get']> => {
    const view = at && views.get(at.file.path);
    return view instanceof CodedError ? undefined : at && view?.get(at.path);
  };
  const list = offList(location, host);
  if (list) {
    const names = new Set([current(list)].flat());
    return (name) => names.has(name);
  }
  return (name) => {
    const field = offSwitch(location, name, host);
    return field?.isOff(current(field)) ?? false;
  };
}
