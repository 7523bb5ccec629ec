import { isObject } from '../config/tree.ts';
import type { ConfigFile, Edit, Json, KeyPath } from '../config/types.ts';
import type { Host } from '../core/host.ts';
import { entryPath, switchIn } from './entries.ts';
import { foldersOf } from './folders.ts';
import { locate, projectSection } from './locations.ts';
import { projectRoot } from './project-root.ts';
import type { Location, NameSwitch } from './types.ts';

/** The one value that says whether an agent starts a server. It may be in another file. */
export interface OffSwitch {
  file: ConfigFile;
  path: KeyPath;
  /** It holds in the current project alone, even for an entry in user scope. */
  thisProjectOnly: boolean;
  isOff: (current: Json | undefined) => boolean;
  /** The value to write at `path`; `undefined` removes it. */
  turned: (current: Json | undefined, off: boolean) => Json | undefined;
}

/** The agent's own switch for an entry, if it has one. */
export function offSwitch(location: Location, name: string, host: Host): OffSwitch | undefined {
  const { agent, file } = location;
  const own = switchIn(location);
  if (!own) return undefined;
  if ('field' in own) {
    const { field, value } = own;
    const isOff = (current: Json | undefined): boolean => current === value;
    return {
      file,
      path: [...entryPath(location, name), field],
      thisProjectOnly: false,
      isOff,
      turned: (current, off): Json | undefined => {
        if (off) return value;
        return isOff(current) ? agent.dialect.required?.[field] : current;
      },
    };
  }

  const isOff = (current: Json | undefined): boolean => namesIn(current).includes(name);
  return {
    file: location.scope === 'project' ? locate(agent, 'user', host).file : file,
    path: [...(projectSection(agent, host) ?? []), own.list],
    thisProjectOnly: true,
    isOff,
    turned: (current, off): Json | undefined => {
      if (isOff(current) === off) return current;
      const names = off ? [...namesIn(current), name] : namesIn(current).filter((n) => n !== name);
      return names.length > 0 ? names : undefined;
    },
  };
}

function namesIn(list: Json | undefined): Json[] {
  return Array.isArray(list) ? list : [];
}

/** The agent's further switches that cover the location's entries. */
export function nameSwitches({ agent, scope, root }: Location, host: Host): NameSwitch[] {
  const all = agent.alsoOff?.(foldersOf(host), root ?? projectRoot(host)) ?? [];
  return all.filter((one) => (one.scope ?? scope) === scope);
}

/** The edit that lets a server past the switch, or nothing if the switch does not stop it. */
export function switchingOn(
  { path, kind, ignoresCase }: NameSwitch,
  name: string,
  current: Json | undefined,
): Edit | undefined {
  const key = ignoresCase ? name.toLowerCase() : name;
  if (kind === 'flags') {
    const flags = isObject(current) ? current[key] : undefined;
    const isOff = isObject(flags) && flags.enabled === false;
    return isOff ? { path: [...path, key, 'enabled'], value: true } : undefined;
  }
  const names = namesIn(current);
  if (kind === 'excluded') {
    return names.includes(key) ? { path, value: names.filter((one) => one !== key) } : undefined;
  }
  return names.length > 0 && !names.includes(key) ? { path, value: [...names, key] } : undefined;
}
