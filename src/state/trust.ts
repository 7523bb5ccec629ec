import { dirname } from 'node:path';
import type { Location } from '../agents/types.ts';
import type { Host } from '../core/host.ts';
import { type ServerSpec, TIMEOUT_VARIABLE } from '../core/server.ts';
import { partsOf, type Value } from '../core/values.ts';
import { mayBeCommitted } from '../install/project-file.ts';
import { editStore, readStore } from './store.ts';

export interface Subject {
  location: Location;
  name: string;
  spec: ServerSpec;
}

/**
 * Says whether an entry may be started or contacted unasked: it is in the user's own files, or the
 * user registered or approved exactly this in this project. Trust follows what an entry does and
 * not the file it is in, so a copy made by `sync` is trusted just as far as its original.
 */
export async function readTrust(host: Host): Promise<(subject: Subject) => boolean> {
  const [store, fingerprint] = await Promise.all([readStore(host, 'trusted'), fingerprinter()]);
  return (subject) =>
    !mayBeCommitted(subject.location, host) ||
    store.get(['trusted', fingerprint(subject)]) !== undefined;
}

/** Remembers that the user registered or approved these entries, as they are now. */
export async function trust(subjects: Subject[], host: Host): Promise<void> {
  const inProject = subjects.filter(({ location }) => mayBeCommitted(location, host));
  if (inProject.length === 0) return;
  const fingerprint = await fingerprinter();
  const edits = inProject.map((subject) => ({
    path: ['trusted', fingerprint(subject)],
    value: `${subject.name} in ${projectOf(subject.location)}`,
  }));
  await editStore(host, 'trusted', edits);
}

function projectOf({ root, file }: Location): string {
  return root ?? dirname(file.path);
}

async function fingerprinter(): Promise<(subject: Subject) => string> {
  const { createHash } = await import('node:crypto');
  return ({ location, name, spec }) =>
    createHash('sha256')
      .update(JSON.stringify([projectOf(location), name, behaviourOf(spec)]))
      .digest('hex');
}

/** All that decides what is run or sent. Timeouts do not. */
export function behaviourOf(spec: ServerSpec): string {
  const sorted = (map: Record<string, Value>): unknown[] =>
    Object.keys(map)
      .filter((name) => name !== TIMEOUT_VARIABLE)
      .sort()
      .map((name) => [name, partsOf(map[name] ?? '')]);
  return JSON.stringify(
    spec.transport === 'stdio'
      ? [[spec.command, ...spec.args].map(partsOf), sorted(spec.env), spec.cwd]
      : [partsOf(spec.url), sorted(spec.headers)],
  );
}
