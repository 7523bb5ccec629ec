import { toJson } from '../config/tree.ts';
import type { Json, JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import {
  type RemoteTransport,
  type ServerSpec,
  type StdioTransport,
  TIMEOUT_VARIABLE,
} from '../core/server.ts';
import { referencesIn, type Value } from '../core/values.ts';
import { bodyOf, dropsVariable, migrated, objectAt, setIn, setListed, wordsAt } from './fields.ts';
import { writeOAuth } from './oauth.ts';
import { lacksField, transportFieldsFor } from './refusals.ts';
import { quoteForShell } from './shell-line.ts';
import {
  checkReferenced,
  type EntryField,
  expandsAt,
  isSameValue,
  passesOn,
  readText,
  soleVariable,
  verbatimPieces,
  writeText,
} from './syntax.ts';
import { fitTimeout, writeTimeouts } from './timeouts.ts';
import { writeTools } from './tool-filter.ts';
import { setTransport } from './transport.ts';
import type { Agent, Location } from './types.ts';
import { throughCmd } from './windows.ts';

export interface Encoded {
  entry: JsonObject;
  /** What the user should know: a timeout that was clamped or has no field, and the like. */
  notes: string[];
}

/** An entry being patched. */
interface Draft {
  location: Location;
  host: Host;
  body: JsonObject;
  verbatim: string[];
  notes: string[];
}

/**
 * The entry for `spec` in the agent's dialect. Given the `existing` entry, it changes only what the
 * spec states: other fields, variables, headers and timeouts stay, less those of a former transport.
 * Throws a coded error, with the reason, when the agent cannot take the server.
 */
export function encodeEntry(
  location: Location,
  name: string,
  spec: ServerSpec,
  host: Host,
  existing: JsonObject = {},
): Encoded {
  const { agent } = location;
  const { dialect } = agent;
  const fields = transportFieldsFor(agent, name, spec);
  const entry: JsonObject = {
    ...(dialect.named && { name }),
    ...migrated(dialect, toJson(existing) as JsonObject),
  };
  const draft: Draft = {
    location,
    host,
    body: bodyOf(dialect, entry),
    verbatim: verbatimPieces(agent, spec),
    notes: [],
  };

  if (fields.caveat) draft.notes.push(fields.caveat);
  if (agent.fileCaveat?.path.test(location.file.path)) draft.notes.push(agent.fileCaveat.text);

  const field = setTransport(dialect, entry, spec.transport, fields);
  if (spec.transport === 'stdio') writeStdio(draft, field, withFittedTimeout(agent, spec));
  else writeRemote(draft, field, spec);
  if (spec.tools) draft.notes.push(...writeTools(location, name, spec.tools, entry));
  for (const [key, value] of Object.entries(dialect.required ?? {})) entry[key] ??= value;
  return { entry, notes: [...new Set(draft.notes), ...writeTimeouts(agent, spec, entry)] };
}

/** A copy of an entry without these variables or headers, wherever the agent keeps them. */
export function withoutSettings(
  { dialect }: Agent,
  existing: JsonObject,
  names: readonly string[],
): JsonObject {
  if (names.length === 0) return existing;
  const entry = migrated(dialect, toJson(existing) as JsonObject);
  const body = bodyOf(dialect, entry);
  const { env, headers, naming = {} } = dialect;
  for (const name of names) {
    setIn(body, [env], name, undefined);
    if (naming.passed) setListed(body, naming.passed, name, false);
  }
  const isNamed = (header: string): boolean =>
    names.some((name) => name.toLowerCase() === header.toLowerCase());
  if (naming.bearer && isNamed('authorization')) setIn(body, [], naming.bearer, undefined);
  for (const path of naming.headers ? [headers, [naming.headers]] : [headers]) {
    for (const name of Object.keys(objectAt(body, path)).filter(isNamed)) {
      setIn(body, path, name, undefined);
    }
  }
  return entry;
}

/** Keeps a generated server's own timeout variable equal to the timeout that the agent gets. */
export function withFittedTimeout(
  { timeout }: Agent,
  spec: ServerSpec & StdioTransport<Value>,
): StdioTransport<Value> {
  const { timeoutMs, env } = spec;
  if (!timeout || !timeoutMs || env[TIMEOUT_VARIABLE] !== String(timeoutMs)) return spec;
  return { ...spec, env: { ...env, [TIMEOUT_VARIABLE]: String(fitTimeout(timeout, timeoutMs)) } };
}

function writeStdio(draft: Draft, field: string, spec: StdioTransport<Value>): void {
  const { location, host, body, notes } = draft;
  const { agent, scope } = location;
  const { dialect } = agent;
  const { command, args } = host.platform === 'win32' ? throughCmd(agent, spec, host) : spec;
  if (command !== spec.command && scope === 'project') {
    notes.push(`${agent.name} needs cmd /c here, so this entry works on Windows only.`);
  }

  const before = wordsAt(body, field);
  const [program = '', ...rest] = [command, ...args].map((word, at) => {
    const text = textFor(draft, { place: at === 0 ? 'command' : 'args' }, word, before[at]);
    return dialect.shellLine ? quoteForShell(agent, text, host.platform) : text;
  });
  body[field] = dialect.commandList ? [program, ...rest] : program;
  if (dialect.commandList) delete body.args;
  else if (rest.length > 0 || before[0] === undefined || 'args' in body) body.args = rest;

  for (const [name, value] of Object.entries(spec.env)) {
    // `register` adds a PATH for desktop agents. A program with a full path starts without it.
    if (name === 'PATH' && dropsVariable(dialect, name) && program.startsWith('/')) {
      notes.push(`${agent.name} does not let an entry set PATH, so the server gets the agent's.`);
    } else writeVariable(draft, name, value);
  }
  for (const field of ['cwd', 'envFile'] as const) {
    const path = spec[field];
    if (path === undefined) continue;
    if (!dialect[field]) throw lacksField(agent, field);
    if (body[field] === path) continue;
    body[field] = textFor(draft, { place: 'command', name: `"${field}"` }, path, undefined);
  }
}

function writeVariable(draft: Draft, name: string, value: Value): void {
  const { location, body, notes } = draft;
  const { agent } = location;
  const { env, naming } = agent.dialect;
  const before = objectAt(body, [env])[name];
  const isPassedOn = soleVariable(value) === name && !expandsAt(location, 'env');
  if (dropsVariable(agent.dialect, name) && !isPassedOn && before !== value) {
    throw new CodedError('dropped-variable', `${agent.name} does not let an entry set ${name}.`, {
      hint: `Leave ${name} out, or start the server from a script that sets it.`,
    });
  }
  if (naming?.passed) setListed(body, naming.passed, name, isPassedOn);

  if (isPassedOn && passesOn(agent)) {
    setIn(body, [env], name, undefined);
    if (!naming?.passed) notes.push(`${agent.name} passes ${name} on from its own environment.`);
    return;
  }
  setIn(body, [env], name, textFor(draft, { place: 'env', name }, value, before));
}

function writeRemote(draft: Draft, field: string, spec: RemoteTransport<Value>): void {
  const { body, location } = draft;
  const { naming } = location.agent.dialect;
  body[field] = textFor(draft, { place: 'url' }, spec.url, body[field]);
  for (const [name, value] of Object.entries(spec.headers)) writeHeader(draft, name, value);
  if (spec.oauth) {
    const spell = (name: string, value: Value, before?: Json): string =>
      textFor(draft, { place: 'headers', name }, value, before);
    draft.notes.push(...writeOAuth(location.agent, spec.oauth, body, spell));
  }
  if (!naming?.passed || !naming.passedGatesReferences) return;
  for (const { variable } of [spec.url, ...Object.values(spec.headers)].flatMap(referencesIn)) {
    const isGiven = variable in objectAt(body, [location.agent.dialect.env]);
    if (!isGiven) setListed(body, naming.passed, variable, true);
  }
}

/** Writes a header to exactly one of the agent's fields, and removes duplicates in any letter case. */
function writeHeader(draft: Draft, name: string, value: Value): void {
  const { body } = draft;
  const { agent } = draft.location;
  const { headers, naming = {} } = agent.dialect;
  const isSameName = (other: string): boolean => other.toLowerCase() === name.toLowerCase();
  const place = (path: string[], text: (before?: Json) => string | undefined): void => {
    const map = objectAt(body, path);
    const [spelling = name, ...repeats] = Object.keys(map).filter(isSameName);
    setIn(body, path, spelling, text(map[spelling]));
    for (const repeat of repeats) setIn(body, path, repeat, undefined);
  };

  const bearer = isSameName('authorization') ? naming.bearer : undefined;
  const token = bearer && soleVariable(value, 'Bearer ');
  const variable = naming.headers && soleVariable(value);
  if (bearer && naming.bearerOnly && !token) {
    const message = `${agent.name} takes an Authorization header only from a variable.`;
    throw new CodedError('reference-required', message, {
      hint: `Use --header 'Authorization: Bearer \${NAME}'.`,
    });
  }
  if (bearer) setIn(body, [], bearer, token);
  if (naming.headers) place([naming.headers], () => variable);
  place(headers, (before) =>
    token || variable ? undefined : textFor(draft, { place: 'headers', name }, value, before),
  );
}

/** The text to write for `value`. Existing text with the same meaning is kept. */
function textFor(draft: Draft, target: EntryField, value: Value, before: Json | undefined): string {
  const { location, host } = draft;
  const { agent } = location;
  if (typeof before === 'string' && isSameValue(readText(agent, target.place, before), value)) {
    return before;
  }
  checkReferenced(agent, target.place, value, host.env);
  const caveat = referencesIn(value).length > 0 && agent.syntax?.caveat;
  if (caveat) draft.notes.push(`${agent.name} ${caveat}.`);
  return writeText(location, target, value, draft.verbatim);
}
