import { entryPath, seedEdits, switchIn } from '../agents/entries.ts';
import { fitServer } from '../agents/fit.ts';
import { entryProblems, fileProblem } from '../agents/problems.ts';
import { readTimeout } from '../agents/timeouts.ts';
import { isObject, sameJson } from '../config/tree.ts';
import type { JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Action } from '../core/result.ts';
import type { ServerSpec } from '../core/server.ts';
import type { Value } from '../core/values.ts';
import { deploymentOf } from '../releases/layout.ts';
import { secretsOf } from '../secrets/detect.ts';
import { createRedactor } from '../secrets/redactor.ts';
import { stateEdit } from '../state/installations.ts';
import { readEntry } from '../state/launched.ts';
import type { Launched, Parked } from '../state/types.ts';
import {
  movedToStore,
  plainEdits,
  refuseInProjectFile,
  retentionNotes,
  unlessPlain,
} from './credentials.ts';
import { recording } from './entry-record.ts';
import { encodeFor, keepingChoices, withLimits } from './entry-settings.ts';
import { isSameServer, recordFor, userArguments } from './identity.ts';
import type { Incoming } from './incoming.ts';
import { keptSecretConflict } from './kept-secrets.ts';
import { type Step, stepAt } from './plan.ts';
import type { Session } from './session.ts';
import type { Slot } from './targets.ts';
import { serverWritten } from './write-server.ts';

/** What an agent has under a server's name. */
export interface Holder {
  entry: JsonObject;
  parked?: Parked;
  /** Absent for an entry that is no server. */
  old?: ServerSpec;
  /** What is stored of `old`, if the entry runs the launcher. */
  launched?: Launched;
  /** It is a version of the incoming server. */
  isSame: boolean;
  /** The arguments of the user's that the incoming server gets from it. */
  args: Value[];
}

export const REPLACE_QUESTION = 'Replace it? Its credentials and approvals are not kept.';
/** All that survives a takeover. Any other field could be a credential or an approval. */
const REMARK = /^[_$]?(note|comment)s?$/;

export function holderAt(
  { location, view }: Slot,
  incoming: Incoming,
  session: Session,
): Holder | undefined {
  const { installations, host } = session;
  const server = { ...incoming, spec: fitServer(location, incoming.spec, host).spec };
  const present = view.get(entryPath(location, server.name));
  const parked = present === undefined ? installations.parkedAt(location, server.name) : undefined;
  const entry = isObject(present) ? present : parked?.entry;
  if (!entry) return undefined;
  const { spec: old, launched } = readEntry(location.agent, entry, installations);
  if (!old) return { entry, parked, isSame: false, args: [] };
  const existing = {
    location,
    spec: old,
    record: recordFor(old, installations.entryAt(location, server.name)),
  };
  const args = server.keepsArguments ? userArguments(existing, server) : [];
  const isSame = isSameServer(
    existing,
    { ...server, spec: withArguments(server.spec, args) },
    host,
  );
  return { entry, parked, old, launched, isSame, args: isSame ? args : [] };
}

function withArguments(spec: ServerSpec, more: Value[]): ServerSpec {
  return spec.transport === 'stdio' && more.length > 0
    ? { ...spec, args: [...spec.args, ...more] }
    : spec;
}

export interface UpsertOptions {
  force?: boolean;
  /** The user's arguments, for an entry that has none to keep. */
  args?: Value[];
  /** Variables or headers to take out of the entry. */
  drops?: string[];
  /** The server keeps no variable, header, folder, tool filter or option that it does not state. */
  whole?: boolean;
}

/**
 * Adds a server, or updates its entry and keeps the user's fields. Throws, with the reason, if the
 * agent cannot take it.
 */
export function upsertStep(
  slot: Slot,
  incoming: Incoming,
  holder: Holder | undefined,
  session: Session,
  { force, args = [], drops = [], whole }: UpsertOptions,
): Step {
  const { location, view } = slot;
  const { agent } = location;
  const { name } = incoming;
  const { host } = session;
  const fitted = fitServer(location, incoming.spec, host);
  const server = { ...incoming, spec: fitted.spec };
  const { entry: existing, parked, old, launched, isSame = false } = holder ?? {};
  const gone = [...drops, ...(server.drops ?? []), ...(server.signsIn ? ['Authorization'] : [])];
  const base = isSame
    ? { entry: existing, old, launched, drops: gone, isWhole: whole }
    : { entry: remarksOf(existing) };
  const given = withArguments(server.spec, holder?.isSame ? holder.args : args);
  const limited = withLimits(agent, { ...server, spec: given }, old, isSame);
  const spec = isSame && old ? keepingChoices(limited, old, server.unchosen) : limited;
  const written = encodeFor(location, server, spec, base, session);
  const { entry, notes } = written;

  if (fitted.difference) notes.push(fitted.difference);
  const problem = fileProblem(agent, view);
  if (problem) notes.push(`${problem} Correct ${location.file.path}.`);
  const off = switchIn(location);
  const isOff = off && 'field' in off && entry[off.field] === off.value;
  if (isOff || (parked && isSame) || (old && slot.isListedOff)) {
    notes.push(`${name} stays disabled where it was: mcp-install enable ${name} switches it on.`);
  } else if (slot.isBlocked) {
    notes.push(
      `${agent.name}'s settings keep ${name} off: mcp-install enable ${name} changes that.`,
    );
  }
  const plain = plainEdits(location, name, server.secrets, server.plain);
  const common = recording(slot, server, { written, old: isSame ? old : undefined }, session);
  const next = old && serverWritten(agent, written);
  const record = session.installations.entryAt(location, name);
  const asksForSecret = launched && old && next && keptSecretConflict(server, record, old, next);
  const stepOf = (action: Action, rest: Partial<Step> = {}): Step => {
    const step = stepAt({ location, name, agent: slot.agent }, action, rest);
    const timeoutMs = slot.agent.timeout && readTimeout(agent.timeout, entry);
    if (timeoutMs) step.result.timeoutMs = timeoutMs;
    return Object.assign(step, {
      trial: common.trial,
      conflict: step.conflict ?? asksForSecret,
      state: [...common.state, ...plain, ...(rest.state ?? [])],
      moved: movedToStore(old, written.launched?.spec),
      limit: newLimit(server, isSame ? old : undefined),
      notes: [...notes, ...common.notes],
    });
  };
  const isEntrySame = isSame && sameJson(entry, existing);
  const [was, is] = [launched, written.launched].map(
    (it) => it && JSON.parse(JSON.stringify(it.spec)),
  );
  if (isEntrySame && sameJson(was, is)) return stepOf('unchanged');

  const found =
    isSame || given === server.spec ? server.secrets : secretsOf(given, server.declared);
  const secrets = unlessPlain(found, { location, name }, session.installations, plain);
  notes.push(...retentionNotes(old, next));
  const left = isSame && old && !deploymentOf(spec, host) && deploymentOf(old, host);
  if (left) {
    notes.push(
      `${name} no longer uses the data that it saved while deployed, which stays in ${left}.`,
    );
  }
  if (!written.launched) refuseInProjectFile(secrets, location, host);
  if (isEntrySame) return stepOf('updated');
  refuseClash(slot, name, entry);
  if (parked && isSame) {
    return stepOf('updated', {
      state: [stateEdit(location, name, 'parked', { source: parked.source, entry })],
    });
  }
  const isTakeover = !isSame && Object.keys(existing ?? {}).length > 0;
  const path = entryPath(location, name);
  return stepOf(isSame ? 'updated' : isTakeover ? 'replaced' : 'added', {
    edits: [...seedEdits(location, view), { path, value: entry }],
    expects: [{ path, value: view.get(path) }],
    state: parked ? [stateEdit(location, name, 'parked')] : [],
    conflict:
      isTakeover && !force
        ? { error: nameTaken(name, old), question: REPLACE_QUESTION }
        : undefined,
    isPrivate: secrets.length > 0 && !written.launched,
    typed: server.kind === 'copy' ? undefined : { spec: server.spec, declared: server.declared },
  });
}

function newLimit({ spec: { tools }, forAll }: Incoming, old?: ServerSpec): Step['limit'] {
  const isNew = tools && !sameJson(tools, old?.tools);
  return isNew ? { filter: tools, present: old?.tools, forAll } : undefined;
}

function remarksOf(entry: JsonObject = {}): JsonObject {
  return Object.fromEntries(Object.entries(entry).filter(([field]) => REMARK.test(field)));
}

function nameTaken(name: string, old: ServerSpec | undefined): CodedError {
  const what = old ? `: ${createRedactor(old).summary()}` : '.';
  return new CodedError('name-taken', `The name ${name} belongs to another server${what}`, {
    hint: 'Choose another name, or pass --force to replace it. Its credentials and approvals are not kept.',
  });
}

/** Where an agent lays one scope's entry over another's, the two must still make one server. */
function refuseClash(
  { location: { agent }, overlay }: Slot,
  name: string,
  entry: JsonObject,
): void {
  const merged = overlay && entryProblems(agent, { ...overlay.entry, ...entry });
  if (!overlay || !merged?.some(({ kind }) => kind === 'rejected')) return;
  const { file, scope } = overlay.location;
  const message = `${agent.name} would merge this with the ${name} in ${file.path}, and then reject its config.`;
  throw new CodedError('scope-clash', message, {
    hint: `Choose another name, or run mcp-install remove ${name} -a ${agent.id} -s ${scope}`,
  });
}
