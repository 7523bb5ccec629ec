import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { type ServerSpec, valuesIn } from '../core/server.ts';
import { secretKeysIn, secretReference } from '../core/values.ts';
import { SecretStore } from '../secrets/store.ts';
import { stateFolder } from './folder.ts';

const STORES = new WeakMap<Host, SecretStore>();

/** The same one for as long as a command lasts, so that it asks the keychain once. */
export function secretStore(host: Host): SecretStore {
  const store = STORES.get(host) ?? new SecretStore(stateFolder(host), host);
  STORES.set(host, store);
  return store;
}

/** What a server's `${secret:KEY}` stand for, in the form that `expandValue` takes variables. */
export async function secretsOfServer(
  spec: ServerSpec,
  host: Host,
  signal?: AbortSignal,
): Promise<Record<string, string>> {
  const filled = await secretStore(host).valuesFor(valuesIn(spec), signal);
  const inHeaders = spec.transport === 'stdio' ? [] : secretKeysIn(Object.values(spec.headers));
  const unfit = inHeaders.find((key) =>
    /[^\t -~\x80-\xff]/.test(filled[secretReference(key).variable] ?? ''),
  );
  if (!unfit) return filled;
  const message = `The secret ${unfit} holds a line break, or another character that no header can.`;
  throw new CodedError('bad-secret', message, { hint: `Run mcp-install secret set ${unfit}` });
}
