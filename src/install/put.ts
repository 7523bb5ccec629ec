import { decodeEntry } from '../agents/decode.ts';
import { encodeEntry, withoutAuthorization } from '../agents/encode.ts';
import { entryPath, seedEdits } from '../agents/entries.ts';
import { entryProblems, fileProblem } from '../agents/problems.ts';
import { readTimeout } from '../agents/timeouts.ts';
import type { Agent } from '../agents/types.ts';
import { isObject, sameJson } from '../config/tree.ts';
import type { ConfigView, Json, JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import {
  DEFAULT_TIMEOUT_MS,
  type ServerSpec,
  settingsOf,
  TIMEOUT_VARIABLE,
} from '../core/server.ts';
import type { Value } from '../core/values.ts';
import { deploymentOf } from '../releases/store.ts';
import type { Secret } from '../secrets/detect.ts';
import { createRedactor, type Redactor } from '../secrets/redactor.ts';
import type { SourcedServer } from '../sources/types.ts';
import type { Parking } from '../state/parked.ts';
import type { Decision, Operation } from './apply.ts';
import { refuseInProjectFile } from './credentials.ts';
import type { Overlay, Target } from './targets.ts';

/** A server on its way into agents. */
export interface Incoming {
  name: string;
  spec: ServerSpec;
  secrets: Secret[];
  /** It reads its own call limit from `TIMEOUT_VARIABLE`. */
  generated?: boolean;
  /** Variables to pass on from the agent's environment, unless the entry already sets them. */
  wants?: { variable: string; required: boolean }[];
  unchosen?: SourcedServer['unchosen'];
  signsIn?: SourcedServer['signsIn'];
  /** The variables that its project says are credentials. */
  declaredSecret?: string[];
  /** It comes from another agent's file. An existing entry with no timeout is left without one. */
  isCopy?: boolean;
  deployment?: SourcedServer['deployment'];
}

export interface Put extends Operation {
  server: Incoming;
  overlay?: Overlay;
  /** The user agreed to replace an unrelated server of this name. */
  force: boolean;
  /** From the latest decision. `kept` is the old entry, where the new one builds on it. */
  planned?: { entry: JsonObject; kept?: JsonObject; old?: ServerSpec };
}

/** All that survives a takeover. Any other field could be a credential or an approval. */
const REMARK = /^[_$]?(note|comment)s?$/;

/** Adds a server, or updates its entry and keeps the user's fields. */
export function putOperation(
  target: Target,
  server: Incoming,
  settings: { force?: boolean; parking: Parking; host: Host },
): Put {
  const { name } = server;
  const put: Put = {
    name,
    server,
    agent: target.agent,
    location: target.locationFor(name),
    overlay: target.overlayFor?.(name),
    force: settings.force ?? false,
    decide: (view) => decidePut(put, view, settings.parking, settings.host),
  };
  return put;
}

async function decidePut(
  put: Put,
  view: ConfigView,
  parking: Parking,
  host: Host,
): Promise<Decision> {
  const { name, location, server } = put;
  const { agent } = location;
  const path = entryPath(location, name);
  const present = view.get(path);
  const parked = present === undefined ? parking(location).get(name) : undefined;
  const existing = isObject(present) ? present : parked?.entry;
  const old = existing && decodeEntry(agent, existing);

  const isUpdate = old !== undefined && (await isVersionOf(old, server, host));
  const isTakeover = !isUpdate && Object.keys(existing ?? {}).length > 0;
  const inherited = isUpdate ? existing : remarksOf(existing);
  const base = inherited && server.signsIn ? withoutAuthorization(agent, inherited) : inherited;
  const limited = withLimits(agent, server, old, isUpdate);
  const spec = isUpdate ? keepingChoices(limited, old, server.unchosen) : limited;
  const { entry, notes } = encodeFor(put, spec, base, host);
  put.planned = { entry, kept: isUpdate ? existing : undefined, old };

  const timeoutMs = readTimeout(agent.timeout, entry);
  const problem = fileProblem(agent, view);
  if (problem) notes.push(`${problem} Correct ${location.file.path}.`);
  const isOff = agent.off && 'field' in agent.off && entry[agent.off.field] === agent.off.value;
  if (isOff || (parked && isUpdate)) notes.push(staysDisabled(name));
  if (sameJson(entry, existing)) return { action: 'unchanged', edits: [], notes, timeoutMs };

  refuseInProjectFile(server.secrets, location, host);
  if (isTakeover && !put.force) throw nameTaken(name, old);
  refuseClash(put, entry, put.overlay);
  if (parked && isUpdate) {
    return { action: 'updated', edits: [], notes, timeoutMs, parked: { ...parked, entry } };
  }
  return {
    action: isUpdate ? 'updated' : isTakeover ? 'replaced' : 'added',
    edits: [...seedEdits(location, view), { path, value: entry }],
    notes,
    timeoutMs,
    isPrivate: server.secrets.length > 0,
    redactor: server.isCopy ? undefined : redactorOf(server),
    parked: parked && 'none',
  };
}

export function staysDisabled(name: string): string {
  return `${name} stays disabled where it was: mcp-install enable ${name} switches it on.`;
}

async function isVersionOf(old: ServerSpec, server: Incoming, host: Host): Promise<boolean> {
  const { name, deployment } = server;
  // The path is the same, and the project behind it is about to be another.
  if (deployment?.replaces && deploymentOf(old, host) === name) return false;
  if (sameJson(startOf(old), startOf(server.spec))) return true;
  const { sameServer } = await import('../sources/same-server.ts');
  return sameServer(old, server.spec, host, deployment?.source);
}

function startOf(spec: ServerSpec): Json {
  return (spec.transport === 'stdio' ? [spec.command, spec.args, spec.cwd] : [spec.url]) as Json;
}

function redactorOf({ spec, declaredSecret }: Incoming): Redactor {
  return createRedactor(spec, { declared: declaredSecret, shown: settingsOf(spec) });
}

function remarksOf(entry: JsonObject = {}): JsonObject {
  return Object.fromEntries(Object.entries(entry).filter(([field]) => REMARK.test(field)));
}

/** A default must not replace what an earlier registration gave. */
function keepingChoices(spec: ServerSpec, old: ServerSpec, unchosen: string[] = []): ServerSpec {
  const isOpen = (name: string): boolean => !(unchosen.includes(name) && name in settingsOf(old));
  const rest = Object.fromEntries(
    Object.entries(settingsOf(spec)).filter(([name]) => isOpen(name)),
  );
  return spec.transport === 'stdio' ? { ...spec, env: rest } : { ...spec, headers: rest };
}

function ownLimit(spec: ServerSpec | undefined): number | undefined {
  const limit = spec?.transport === 'stdio' ? Number(spec.env[TIMEOUT_VARIABLE]) : 0;
  return Number.isInteger(limit) && limit > 0 ? limit : undefined;
}

/** The timeout is the one asked for, else the entry's, else the default; the server's own agrees. */
function withLimits(
  agent: Agent,
  { spec, generated, isCopy }: Incoming,
  old: ServerSpec | undefined,
  isUpdate: boolean,
): ServerSpec {
  const asked = spec.timeoutMs ?? ownLimit(spec);
  const oldOwn = isUpdate ? ownLimit(old) : undefined;
  const limit = asked ?? old?.timeoutMs ?? oldOwn ?? DEFAULT_TIMEOUT_MS;
  const staysAsWritten = isUpdate && !asked && (isCopy || (agent.timeout && old?.timeoutMs));
  const limited = { ...spec, timeoutMs: staysAsWritten ? undefined : limit };
  if (limited.transport !== 'stdio' || !(generated || oldOwn || ownLimit(spec))) return limited;
  return { ...limited, env: { ...limited.env, [TIMEOUT_VARIABLE]: String(limit) } };
}

/** The entry for `spec` on top of `base`, with a reference to each wanted variable that it lacks. */
export function encodeFor(
  { location, name, server }: Put,
  spec: ServerSpec,
  base: JsonObject | undefined,
  host: Host,
): { entry: JsonObject; notes: string[] } {
  let encoded = encodeEntry(location, name, spec, host, base);
  if (spec.transport !== 'stdio') return encoded;
  const present = server.wants?.length ? decodeEntry(location.agent, encoded.entry) : undefined;
  let env: Record<string, Value> = spec.env;
  for (const { variable, required } of server.wants ?? []) {
    if (present?.transport === 'stdio' && variable in present.env) continue;
    try {
      const more = { ...env, [variable]: [{ variable }] };
      encoded = encodeEntry(location, name, { ...spec, env: more }, host, base);
      env = more;
    } catch (error) {
      if (required) throw error;
    }
  }
  return encoded;
}

function nameTaken(name: string, old: ServerSpec | undefined): CodedError {
  const what = old ? `: ${createRedactor(old).summary()}` : '.';
  return new CodedError('name-taken', `The name ${name} belongs to another server${what}`, {
    hint: 'Choose another name, or pass --force to replace it. Its credentials and approvals are not kept.',
  });
}

/** Where an agent lays one scope's entry over another's, the two must still make one server. */
function refuseClash({ name, location }: Put, entry: JsonObject, other?: Overlay): void {
  const { agent } = location;
  const merged = other && entryProblems(agent, { ...other.entry, ...entry });
  if (!other || !merged?.some(({ kind }) => kind === 'rejected')) return;
  const message = `${agent.name} would merge this with the ${name} in ${other.location.file.path}, and then reject its config.`;
  throw new CodedError('scope-clash', message, {
    hint: `Choose another name, or run mcp-install remove ${name} -a ${agent.id} -s ${other.location.scope}`,
  });
}
