import { readCopy } from '../agents/copy.ts';
import { mayBeCommitted } from '../agents/project-file.ts';
import { expected } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { Host } from '../core/host.ts';
import { variableName } from '../core/names.ts';
import { mapValues } from '../core/objects.ts';
import { type ServerSpec, settingsOf } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import { joinParts, partsOf, type Reference, secretReference, type Value } from '../core/values.ts';
import { unlessPlain } from '../install/credentials.ts';
import type { Registered } from '../install/inventory.ts';
import { restateStep } from '../install/launcher-entry.ts';
import { entryKey, type Step, skipped, stepAt } from '../install/plan.ts';
import type { Session } from '../install/session.ts';
import { AUTH_SCHEME, secretsIn } from '../secrets/detect.ts';
import { hasFixedOrigin } from '../secrets/placement.ts';
import { holdsPlaceholder } from '../secrets/shapes.ts';
import type { StoreKind } from '../secrets/store-file.ts';
import { type Installations, projectOfLocation } from '../state/installations.ts';
import { freeKey } from '../state/secret-keys.ts';
import { secretStore } from '../state/secrets.ts';

/** A credential that an entry writes out, and that could be in the store. */
export interface PlainCredential {
  /** Its variable or header. Absent for a part of the URL. */
  setting?: string;
  value: string;
}

export interface MoveRequest {
  /** Given, it is the user's yes. */
  store?: StoreKind;
  dryRun?: boolean;
}

/** A project's file may be a stranger's, and an argument cannot take a secret. */
export function plainCredentials(
  registered: Registered,
  installations: Installations,
  host: Host,
): PlainCredential[] {
  const { spec, location, launched } = registered;
  if (!spec || (mayBeCommitted(location, host) && !launched)) return [];
  const place = spec.transport === 'stdio' ? 'env' : 'header';
  const foundIn = (name: string, text: Value, where: typeof place | 'url'): string[] => {
    if (typeof text !== 'string' || text.includes('${') || holdsPlaceholder(text)) return [];
    const secrets = secretsIn(name, text).map((found) => ({ ...found, place: where }));
    return unlessPlain(secrets, registered, installations).map(({ value }) => value);
  };
  const inSettings = Object.entries(settingsOf(spec))
    .filter(([name, text]) => foundIn(name, text, place).length > 0)
    // A connection string goes whole, as that is how it is handed out again.
    .map(([setting, text]) => ({
      setting,
      value: place === 'env' ? String(text) : String(text).replace(AUTH_SCHEME, ''),
    }));
  if (spec.transport === 'stdio') return inSettings;
  const inUrl = foundIn('', spec.url, 'url')
    .filter((value) => String(spec.url).split(value).length === 2)
    .filter((value) => hasFixedOrigin(replaced(spec.url, value, '')));
  return hasFixedOrigin(spec.url) ? [...inSettings, ...inUrl.map((value) => ({ value }))] : [];
}

/** Stores the plain credentials that the user agrees to move, and plans the entries without them. */
export async function planMovesToStore(
  entries: Registered[],
  request: MoveRequest,
  session: Session,
): Promise<Step[]> {
  const { host, installations, context } = session;
  const holders = groupBy(entries, entryKey)
    .map(([entry]) => ({ entry, found: plainCredentials(entry, installations, host) }))
    .filter(({ found }) => found.length > 0);
  const steps: Step[] = [];
  let store: StoreKind | undefined;
  const installationOf = ({ entry }: Holder): string =>
    JSON.stringify([entry.name, projectOfLocation(entry.location)]);
  for (const group of groupBy(holders, installationOf)) {
    const { planned, keys } = await planInstallation(group, session);
    const movable = group.filter((_, at) => !planned[at]?.result.reason);
    if (request.dryRun || movable.length === 0) {
      if (request.store || movable.length > 0) steps.push(...planned);
      continue;
    }
    if (!request.store && !(await context.confirm?.(questionAbout(movable)))) continue;
    store ??= await secretStore(host).choose({ ...context, store: request.store });
    for (const [value, key] of keys) {
      await secretStore(host).set(key, value, { store, signal: context.signal });
      context.newSecrets?.push(key);
    }
    steps.push(...planned);
  }
  return steps;
}

interface Holder {
  entry: Registered;
  found: PlainCredential[];
}

/** Agents that have the same value share one secret, so that it is rotated once. */
async function planInstallation(
  holders: Holder[],
  session: Session,
): Promise<{ planned: Step[]; keys: Map<string, string> }> {
  const keys = new Map<string, string>();
  for (const { entry, found } of holders) {
    for (const { setting = 'token', value } of found) {
      if (keys.has(value)) continue;
      const variable = variableName(setting.replace(/^authorization$/i, 'token'));
      keys.set(value, await freeKey(entry.name, variable, session.host, [...keys.values()]));
    }
  }
  const planned = holders.map(({ entry, found }) => {
    try {
      return restateStep(entry, referring(asItRuns(entry), found, keys), session);
    } catch (error) {
      return skipped(stepAt(entry, 'skipped'), expected(error));
    }
  });
  return { planned, keys };
}

/** An agent may split a command line or read a folder that its definition lacks, and the launcher must too. */
function asItRuns({ location, entry, spec, launched }: Registered): ServerSpec {
  const copy = readCopy(location.agent, entry, spec as ServerSpec, Boolean(launched));
  return { ...copy.spec, tools: spec?.tools };
}

function referring(
  spec: ServerSpec,
  found: PlainCredential[],
  keys: Map<string, string>,
): ServerSpec {
  const refer = (text: Value, name?: string): Value =>
    found
      .filter(({ setting }) => setting === name)
      .reduce((rest, { value }) => replaced(rest, value, keys.get(value) as string), text);
  return spec.transport === 'stdio'
    ? { ...spec, env: mapValues(spec.env, refer) }
    : { ...spec, url: refer(spec.url), headers: mapValues(spec.headers, refer) };
}

function replaced(text: Value, value: string, key: string): Value {
  const pieces = (part: string): (string | Reference)[] =>
    part.split(value).flatMap((piece, at) => (at > 0 ? [secretReference(key), piece] : [piece]));
  return joinParts(
    partsOf(text).flatMap((part) => (typeof part === 'string' ? pieces(part) : [part])),
  );
}

function questionAbout(holders: Holder[]): string {
  const names = holders.flatMap(({ found }) => found.map(({ setting = 'its URL' }) => setting));
  const agents = holders.map(({ entry }) => entry.location.agent.name);
  const [what, where] = [names, agents].map((all) => listOf([...new Set(all)]));
  return `${holders[0]?.entry.name} has a credential written out in ${what}, for ${where}.\nMove it to the secret store?`;
}
