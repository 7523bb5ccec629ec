import type { ConfigFile, Json, KeyPath } from '../config/types.ts';
import type { Host } from '../core/host.ts';
import { entryPath, switchIn } from './entries.ts';
import { locate, projectSection } from './locations.ts';
import type { Location } from './types.ts';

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

  const namesIn = (current: Json | undefined): Json[] => (Array.isArray(current) ? current : []);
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
