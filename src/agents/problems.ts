import type { ConfigView, Json, JsonObject } from '../config/types.ts';
import { formatDuration } from '../core/duration.ts';
import { mapValues } from '../core/objects.ts';
import {
  bodyOf,
  dropsVariable,
  ignoresFolder,
  objectAt,
  typeOf,
  urlFields,
  writtenTransport,
} from './fields.ts';
import { fitTimeout, readTimeout } from './timeouts.ts';
import type { Agent } from './types.ts';

/** Something in an entry that the agent rejects or silently ignores. */
export interface EntryProblem {
  /** `rejected`: the server does not load. `ignored-*`: it loads, but not as the entry says. */
  kind: 'rejected' | 'ignored-timeout' | 'ignored-field';
  message: string;
  hint: string;
  /** The corrected entry, where there is only one possible fix. */
  fixed?: JsonObject;
}

const QUIRK_NAMES = {
  comments: 'comments',
  trailingCommas: 'a trailing comma',
  byteOrderMark: 'a byte-order mark',
};

/** Why the agent would refuse a file that we can read, if it would. */
export function fileProblem(agent: Agent, { quirks }: ConfigView): string | undefined {
  const found = (agent.rejects ?? []).filter((quirk) => quirks[quirk]);
  if (found.length === 0) return undefined;
  const causes = found.map((quirk) => QUIRK_NAMES[quirk]).join(' or ');
  return `${agent.name} cannot read a file with ${causes}.`;
}

/** `off` is the switch of the entry's map: see `switchIn`. */
export function entryProblems(agent: Agent, entry: JsonObject, off = agent.off): EntryProblem[] {
  return [
    rejection(agent, entry),
    ignoredTimeout(agent, entry),
    ignoredSwitch({ ...agent, off }, entry),
    ignoredVariables(agent, entry),
    ignoredFolder(agent, entry),
  ].filter((problem) => problem !== undefined);
}

/** Why an entry that names a server gives none that we could start. Nothing for a built-in. */
export function whyNoServer(agent: Agent, entry: JsonObject): string | undefined {
  const isProvided =
    agent.dialect.extensionServers && ('settings' in entry || entry.source === 'extension');
  const provided = isProvided
    ? `An extension of ${agent.name} starts it, so the entry has no command.`
    : undefined;
  return rejection(agent, entry)?.message ?? provided;
}

function rejection(agent: Agent, entry: JsonObject): EntryProblem | undefined {
  const { dialect } = agent;
  const body = bodyOf(dialect, entry);
  const written = writtenTransport(dialect, entry);
  const type = typeOf(dialect, body);
  const outcome = agent.strictEntries ? 'loads none of the file' : 'skips it';
  const rejected = (cause: string, hint: string, fixed?: JsonObject): EntryProblem => ({
    kind: 'rejected',
    message: `The entry ${cause}, so ${agent.name} ${outcome}.`,
    hint,
    fixed,
  });

  if (!written) {
    // Built-ins, extensions and bare overrides share the map with servers, and have no address.
    const stray = ['command', 'url', 'httpUrl', 'serverUrl'].find((field) => field in body);
    if (!stray && !agent.strictEntries) return undefined;
    if (stray && stray !== 'command' && !dialect.http) {
      return rejected(
        'has a URL, which this file cannot hold',
        `Add the URL in ${agent.name}'s own settings.`,
      );
    }
    const fields = [dialect.stdio.field, ...urlFields(dialect).slice(0, 1)];
    return rejected(`has no usable "${fields.join('" or "')}"`, 'Register it again, or remove it.');
  }
  if (written.transport === 'sse' && !dialect.sse) {
    return {
      kind: 'rejected',
      message: `${agent.name} cannot connect to an SSE server.`,
      hint: "Register the server's Streamable HTTP address, which usually ends in /mcp.",
    };
  }
  if (written.transport !== 'stdio') {
    if (type !== undefined || dialect.untypedUrl !== 'skipped') return undefined;
    return rejected('has a URL and no "type"', 'Add "type": "http".', { type: 'http', ...entry });
  }
  if (agent.strictEntries && urlFields(dialect).some((field) => field in body)) {
    return rejected('has both a command and a URL', 'Delete one of the two.');
  }
  const isList = Array.isArray(body[dialect.stdio.field]);
  if (isList ? !dialect.commandList : dialect.commandList === 'required') {
    const shape = dialect.commandList ? 'a list' : 'a string';
    const { command, args } = written;
    const { args: _, ...rest } = entry;
    const fixed = dialect.commandList
      ? { ...rest, [dialect.stdio.field]: [command, ...args] }
      : { ...rest, [dialect.stdio.field]: command, args };
    // A command with a space in it is ambiguous: it may include arguments.
    const isPlain = body === entry && !/\s/.test(command);
    const hint = `Write it as ${shape}, or register it again.`;
    return rejected(`has a command that is not ${shape}`, hint, isPlain ? fixed : undefined);
  }
  const args = body.args ?? [];
  const texts = [args, Object.values(objectAt(body, [dialect.env]))].flat();
  if (
    agent.format !== 'yaml' &&
    !(Array.isArray(args) && texts.every((text) => typeof text === 'string'))
  ) {
    return rejected(
      'has an argument or variable that is not a string',
      'Put each in quotes, and the arguments in a list.',
      body === entry && Array.isArray(args) && texts.every(isQuotable)
        ? quoted(entry, dialect.env)
        : undefined,
    );
  }
  return undefined;
}

/** A fraction is left out, as the version 3.10 has been read as 3.1 by now. */
function isQuotable(value: Json): boolean {
  return typeof value === 'string' || typeof value === 'boolean' || Number.isSafeInteger(value);
}

function quoted(entry: JsonObject, env: string): JsonObject {
  return {
    ...entry,
    ...(Array.isArray(entry.args) && { args: entry.args.map(String) }),
    ...(env in entry && { [env]: mapValues(objectAt(entry, [env]), String) }),
  };
}

function ignoredTimeout(agent: Agent, entry: JsonObject): EntryProblem | undefined {
  const { timeout } = agent;
  const kind = 'ignored-timeout';
  if (timeout && timeout.field in entry) {
    if (readTimeout(timeout, entry) !== undefined) return undefined;
    const amount = entry[timeout.field];
    const isTooSmall = typeof amount === 'number' && amount > 0;
    const least = formatDuration(fitTimeout(timeout, 1));
    return {
      kind,
      message: `${agent.name} ignores "${timeout.field}": it takes a number of ${timeout.unit}, from ${least} up.`,
      hint: 'Register the server again with --timeout.',
      // Under a second in a field of milliseconds was meant as seconds.
      fixed: isTooSmall ? { ...entry, [timeout.field]: amount * 1000 } : undefined,
    };
  }
  const isRead = [timeout, agent.startupTimeout].some((known) => known?.field === 'timeout');
  if (isRead || !('timeout' in entry)) return undefined;
  return {
    kind,
    message: `${agent.name} ignores "timeout".`,
    hint: timeout
      ? `Use "${timeout.field}", in ${timeout.unit}.`
      : 'It has no such setting: delete the field.',
  };
}

function ignoredSwitch(
  { name, off, evidence, dialect }: Agent,
  entry: JsonObject,
): EntryProblem | undefined {
  const own = off && 'field' in off ? off.field : undefined;
  const said = { disabled: entry.disabled === true, enabled: entry.enabled === false };
  const field = (['disabled', 'enabled'] as const).find((field) => said[field] && field !== own);
  // An agent that we have not run may support a field that its docs leave out.
  if (!field || !(evidence === 'run' || dialect.ignores?.includes(field))) return undefined;
  return {
    kind: 'ignored-field',
    message: `${name} ignores "${field}" and starts the server.`,
    hint: 'Switch it off with mcp-install disable, or delete the field.',
  };
}

function ignoredVariables({ name, dialect }: Agent, entry: JsonObject): EntryProblem | undefined {
  const names = Object.keys(objectAt(entry, [dialect.env]));
  const dropped = names.filter((variable) => dropsVariable(dialect, variable));
  if (dropped.length === 0) return undefined;
  return {
    kind: 'ignored-field',
    message: `${name} does not pass on the entry's ${dropped.join(', ')}.`,
    hint: 'Start the server from a script that sets what it needs.',
  };
}

function ignoredFolder(agent: Agent, entry: JsonObject): EntryProblem | undefined {
  if (!ignoresFolder(agent) || !('cwd' in entry)) return undefined;
  return {
    kind: 'ignored-field',
    message: `${agent.name} ignores "cwd".`,
    hint: 'Give the server absolute paths.',
  };
}
