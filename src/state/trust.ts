import { dirname } from 'node:path';
import { mayBeCommitted } from '../agents/project-file.ts';
import type { Location } from '../agents/types.ts';
import { CodedError } from '../core/errors.ts';
import { sha256 } from '../core/hash.ts';
import type { Host } from '../core/host.ts';
import { type ServerSpec, TIMEOUT_VARIABLE } from '../core/server.ts';
import { partsOf, type Value } from '../core/values.ts';
import type { Installations } from './installations.ts';
import type { StateEdit } from './types.ts';

/** A server as one entry has it. */
export interface PlacedServer {
  location: Location;
  name: string;
  spec: ServerSpec;
}

/**
 * Whether an entry may be started or contacted unasked: it is in the user's own files, or the
 * user registered or approved exactly this in this project. Trust follows what an entry does and
 * not the file it is in, so a copy made by `sync` is trusted just as far as its original.
 */
export function isTrusted(server: PlacedServer, installations: Installations, host: Host): boolean {
  return (
    !mayBeCommitted(server.location, host) || installations.valueAt(trustEdit(server)) === true
  );
}

/** Remembers that the user registered or approved this entry, as it is now. */
export function trustEdit({ location, name, spec }: PlacedServer): StateEdit {
  const project = location.root ?? dirname(location.file.path);
  const key = sha256()
    .update(JSON.stringify([project, name, behaviourOf(spec)]))
    .digest('hex');
  return { name, project, part: 'trusted', key, value: true };
}

/** All that decides what is run or sent. Timeouts do not. */
export function behaviourOf(spec: ServerSpec): string {
  const sorted = (map: Record<string, Value>): unknown[] =>
    Object.keys(map)
      .filter((name) => name !== TIMEOUT_VARIABLE)
      .sort()
      .map((name) => [name, partsOf(map[name] ?? '')]);
  const [start, rest] =
    spec.transport === 'stdio'
      ? [[[spec.command, ...spec.args].map(partsOf), sorted(spec.env), spec.cwd], spec.envFile]
      : [[partsOf(spec.url), sorted(spec.headers)], spec.oauth];
  // Stored hashes are of the first part alone, for an entry that has nothing more.
  const more = [rest, spec.tools, spec.folderVariables];
  return JSON.stringify(more.some(Boolean) ? [...start, more] : start);
}

/** Why an entry that `isTrusted` refuses is not started. */
export function untrusted({ name, location }: Omit<PlacedServer, 'spec'>): CodedError {
  const message = `${name} comes from ${location.file.path}, and you did not register it.`;
  return new CodedError('untrusted', message, {
    hint: 'Read the entry, then pass --trust to let it be started.',
  });
}
