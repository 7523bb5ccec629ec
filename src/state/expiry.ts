import { rmSync, utimesSync } from 'node:fs';
import { decodeEntry } from '../agents/decode.ts';
import { encodeEntry } from '../agents/encode.ts';
import { findAgent } from '../agents/registry.ts';
import { mapTexts } from '../agents/texts.ts';
import { readConfig } from '../config/file.ts';
import { isObject, sameJson } from '../config/tree.ts';
import type { Json, JsonObject } from '../config/types.ts';
import { CodedError, expected, ignoreExpected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { variableName } from '../core/names.ts';
import { mapValues } from '../core/objects.ts';
import type { Result } from '../core/result.ts';
import type { ServerSpec } from '../core/server.ts';
import { parseValue, showValue, type Value } from '../core/values.ts';
import { type Secret, secretsOf } from '../secrets/detect.ts';
import { hideCredentials } from '../secrets/redactor.ts';
import type { Installations } from './installations.ts';
import { readJournalRecord, shortenRecord } from './journal.ts';
import type { JournalStep, Launched, Parked, StateChange } from './types.ts';

// The journal holds entries whole. After a week, the credentials in a record are taken out: one
// that the command left in place becomes a pointer to where it stands, and any other a reference.

/** Marks a value that is read from the live entry when the step is undone. */
const POINTER = '\0at';

/** A path from a step: which of its entries, and the keys within that. */
type Pointer = (string | number)[];

/** One entry of a step: in a file, parked, or stored for the launcher. */
interface Pair {
  before?: Json;
  after?: Json;
  isLaunched?: boolean;
}

/** Takes the credentials out of these records, and marks each as done by its time. */
export async function expire(files: string[], host: Host): Promise<void> {
  for (const file of files) {
    const record = await readJournalRecord(file, host).catch(expected);
    if (record instanceof CodedError) {
      // What is damaged cannot be undone, and may still hold a credential.
      if (record.code === 'bad-state') rmSync(file);
    } else {
      shortenRecord(
        { ...record, steps: record.steps.map((step) => withoutCredentials(step, host)) },
        Infinity,
      );
      utimesSync(file, 0, 0);
    }
  }
}

function holdsEntry({ part }: StateChange): boolean {
  return part === 'parked' || part === 'launched';
}

function entryIn({ part }: StateChange, value: StateChange['value']): Json | undefined {
  return part === 'parked' ? (value as Parked | undefined)?.entry : (value as Json | undefined);
}

function pairsOf({ config, state = [] }: JournalStep): Pair[] {
  return [
    ...(config?.entries ?? []),
    ...state.filter(holdsEntry).map((change) => ({
      before: entryIn(change, change.before),
      after: entryIn(change, change.value),
      isLaunched: change.part === 'launched',
    })),
  ];
}

/** The step with other entries, and without the text of the old ones. */
function withPairs(step: JournalStep, pairs: Pair[]): JournalStep {
  const { config, state } = step;
  const next = (): Pair => pairs.shift() as Pair;
  const entries = config?.entries.map(({ path }) => ({ path, ...next() }));
  return {
    ...step,
    config: config && entries && { ...config, entries, patch: undefined },
    state: state?.map((change) => {
      if (!holdsEntry(change)) return change;
      const { before, after } = next();
      const stored = (entry?: Json): StateChange['value'] =>
        (entry && change.part === 'parked' ? { entry } : entry) as StateChange['value'];
      return { ...change, before: stored(before), value: stored(after) };
    }),
  };
}

function withoutCredentials(step: JournalStep, host: Host): JournalStep {
  const pairs = pairsOf(step);
  if (
    !pairs.some(({ before, after }) =>
      [before, after].some((it) => !sameJson(it, hideCredentials(it))),
    )
  )
    return step;
  const inPlace = new Map<Json, Pointer>();
  const afters = pairs.map(({ after }, index) =>
    mapCredentials(after, (value, path) => {
      inPlace.set(value, [index, ...path]);
      return { [POINTER]: [index, ...path] };
    }),
  );
  const [result] = step.results ?? [];
  const expired = new Set<string>();
  const befores = pairs.map(({ before, isLaunched }) => {
    const referring = !isObject(before)
      ? before
      : isLaunched
        ? launchedWithReferences(before, result?.name ?? '', inPlace, expired)
        : result
          ? withReferences(before, result, inPlace, expired, host)
          : before;
    return mapCredentials(referring, (value, path) => {
      const pointer = inPlace.get(value);
      if (pointer) return { [POINTER]: pointer };
      const variable = variableName(
        String(path.findLast((key) => typeof key === 'string') ?? 'token'),
      );
      expired.add(variable);
      return `\${${variable}}`;
    });
  });
  const scrubbed = withPairs(
    step,
    pairs.map((_, index) => ({ before: befores[index], after: afters[index] })),
  );
  return { ...scrubbed, expired: [...expired] };
}

/** The server with a reference for each credential that is gone. */
function referringTo(
  spec: ServerSpec,
  name: string,
  inPlace: Map<Json, Pointer>,
): { referring: ServerSpec; variables: string[] } {
  const kept = [...inPlace.keys()].map(String);
  const gone = secretsOf(spec).filter(({ value }) => !kept.some((text) => text.includes(value)));
  const variableFor = ({ place, name: field }: Secret): string =>
    place === 'env'
      ? field
      : variableName(name, /^(authorization)?$/i.test(field) ? 'token' : field);
  const refer = (value: Value): Value => {
    const held = gone.filter((secret) => showValue(value).includes(secret.value));
    const text = held.reduce(
      (rest, it) => rest.replaceAll(it.value, () => `\${${variableFor(it)}}`),
      showValue(value),
    );
    return held.length > 0 ? parseValue(text) : value;
  };
  return { referring: mapTexts(spec, refer), variables: gone.map(variableFor) };
}

function launchedWithReferences(
  stored: JsonObject,
  name: string,
  inPlace: Map<Json, Pointer>,
  expired: Set<string>,
): Json {
  const { referring, variables } = referringTo((stored as unknown as Launched).spec, name, inPlace);
  for (const variable of variables) expired.add(variable);
  return { ...stored, spec: referring as unknown as Json };
}

/** The entry with a reference, as its agent spells one, for each credential that is gone. */
function withReferences(
  entry: JsonObject,
  { agent: id, scope, name }: Result,
  inPlace: Map<Json, Pointer>,
  expired: Set<string>,
  host: Host,
): JsonObject {
  const agent = findAgent(id);
  const spec = decodeEntry(agent, entry);
  if (!spec) return entry;
  const { referring, variables } = referringTo(spec, name, inPlace);
  try {
    const location = { agent, scope, file: { path: '', format: agent.format }, key: [agent.key] };
    // With no variables, nothing depends on what this shell happens to hold.
    const encoded = encodeEntry(location, name, referring, { ...host, env: {} }, entry);
    for (const variable of variables) expired.add(variable);
    return encoded.entry;
  } catch (error) {
    // The agent has no references, so the text of one stands there for the user to fill in.
    return ignoreExpected(error) ?? entry;
  }
}

/** A copy with each value that holds a credential replaced. */
function mapCredentials(
  json: Json | undefined,
  replace: (value: Json, path: Pointer) => Json,
): Json | undefined {
  const hidden = hideCredentials(json);
  return mapLeaves(json, (value, path) =>
    sameJson(follow(hidden, path), value) ? value : replace(value, path),
  );
}

function follow(json: unknown, path: Pointer): Json | undefined {
  return path.reduce((parent, key) => (parent as JsonObject | undefined)?.[key], json) as Json;
}

function mapLeaves(
  json: Json | undefined,
  map: (value: Json, path: Pointer) => Json,
  path: Pointer = [],
): Json | undefined {
  if (json === undefined) return undefined;
  if (Array.isArray(json))
    return json.map((item, at) => mapLeaves(item, map, [...path, at]) as Json);
  if (!isObject(json) || POINTER in json) return map(json, path);
  return mapValues(json, (item, key) => mapLeaves(item, map, [...path, key]) as Json);
}

/** An expired step as it can be undone: its pointers are filled in from the entries as they are now. */
export async function withLiveCredentials(
  step: JournalStep,
  installations: Installations,
): Promise<JournalStep> {
  const { config, state = [] } = step;
  const paths = config?.entries.map(({ path }) => path) ?? [];
  const view = config && (await readConfig(config.file, paths));
  const live = [
    ...paths.map((path) => view?.get(path)),
    ...state.filter(holdsEntry).map((change) => entryIn(change, installations.valueAt(change))),
  ];
  const fill = (value: Json): Json => {
    const pointer = isObject(value) && (value[POINTER] as Pointer | undefined);
    // Where it is gone, the entry has changed since, which undo goes on to say.
    return pointer ? (follow(live, pointer) ?? null) : value;
  };
  const filled = (json?: Json): Json | undefined => mapLeaves(json, fill);
  return withPairs(
    step,
    pairsOf(step).map(({ before, after }) => ({ before: filled(before), after: filled(after) })),
  );
}
