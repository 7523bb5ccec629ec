import { readFileSync } from 'node:fs';
import type { Host } from '../core/host.ts';
import { secretKeysOf } from '../core/server.ts';
import { secretReference } from '../core/values.ts';
import type { SecretUser } from '../secrets/types.ts';
import { Installations } from './installations.ts';
import { journalFiles } from './journal.ts';
import { secretStore } from './secrets.ts';

/** Removes those of the keys that nothing refers to. */
export async function removeUnused(keys: readonly string[], host: Host): Promise<void> {
  const installations = await Installations.read(host);
  for (const key of keys)
    if (!isReferredTo(key, installations, host)) await secretStore(host).remove(key);
}

/** By key, the installations that a secret is bound to. */
export function secretUsers(installations: Installations): Map<string, SecretUser[]> {
  const users = new Map<string, SecretUser[]>();
  for (const { name, project, launched = {} } of installations.all) {
    for (const key of new Set(Object.values(launched).flatMap(({ spec }) => secretKeysOf(spec))))
      users.set(key, [...(users.get(key) ?? []), { name, project }]);
  }
  return users;
}

/**
 * A key for a server's credential that is neither stored nor referred to. Using one again would
 * overwrite a value that `undo` needs, or hand the new one to another server of that name.
 */
export async function freeKey(
  server: string,
  variable: string,
  host: Host,
  taken: readonly string[] = [],
): Promise<string> {
  const [store, installations] = [secretStore(host), await Installations.read(host)];
  const base = `${server}.${variable}`.replace(/^\W|[^\w.-]/g, '_').slice(0, 190);
  for (let count = 1; ; count++) {
    const key = count > 1 ? `${base}.${count}` : base;
    if (!taken.includes(key) && !store.has(key) && !isReferredTo(key, installations, host))
      return key;
  }
}

/** By an entry, by an answer that is kept, or by what `undo` could bring back. */
function isReferredTo(key: string, installations: Installations, host: Host): boolean {
  const { variable } = secretReference(key);
  const mentions = (text: string): boolean =>
    text.includes(`${variable}"`) || text.includes(`${variable}}`);
  return (
    mentions(JSON.stringify(installations.all)) ||
    journalFiles(host).some((file) => mentions(readFileSync(file, 'utf8')))
  );
}
