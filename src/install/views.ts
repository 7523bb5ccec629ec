import { pathsToRead } from '../agents/entries.ts';
import { nameSwitches, type OffSwitch, offSwitch, switchingOn } from '../agents/off-switch.ts';
import type { Location } from '../agents/types.ts';
import type { DocumentCache } from '../config/document.ts';
import { readConfig } from '../config/file.ts';
import type { ConfigFile, ConfigView, Edit, Json, KeyPath } from '../config/types.ts';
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
    for (const { file, path } of nameSwitches(location, host)) {
      want({ path: file, format: 'json' }, [path]);
    }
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

function valueIn(views: Views, file: string, path: KeyPath): Json | undefined {
  const view = views.get(file);
  return view instanceof CodedError ? undefined : view?.get(path);
}

/** Reads the switch that `disable` uses. */
export function switchReader(
  location: Location,
  views: Views,
  host: Host,
): (name: string) => boolean {
  const list = offList(location, host);
  if (list) {
    const names = new Set([valueIn(views, list.file.path, list.path)].flat());
    return (name) => names.has(name);
  }
  return (name) => {
    const field = offSwitch(location, name, host);
    return field?.isOff(valueIn(views, field.file.path, field.path)) ?? false;
  };
}

/** A setting of the agent's that keeps a server off, with the edit that lifts it. */
export interface Block {
  file: ConfigFile;
  edit: Edit;
  /** What the edit replaces. */
  before?: Json;
}

/** Reads the agent's other switches. */
export function blockReader(
  location: Location,
  views: Views,
  host: Host,
): (name: string) => Block[] {
  const switches = nameSwitches(location, host);
  return (name) =>
    switches.flatMap((one): Block[] => {
      const edit = switchingOn(one, name, valueIn(views, one.file, one.path));
      if (!edit) return [];
      const before = valueIn(views, one.file, edit.path);
      return [{ file: { path: one.file, format: 'json' }, edit, before }];
    });
}
