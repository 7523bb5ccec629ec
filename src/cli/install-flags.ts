import { type Command, Option } from 'commander';
import { parseDuration } from '../core/duration.ts';
import { usageError } from '../core/errors.ts';
import { SCOPES, type Scope } from '../core/server.ts';
import { parseOwnValue, type Value } from '../core/values.ts';
import type { Selection } from '../install/selection.ts';

export interface SelectionFlags {
  agent?: string[];
  scope?: Scope;
  configFile?: string;
}

export interface TimeoutFlags {
  timeout?: string;
  startupTimeout?: string;
}

export interface ValueFlags {
  env?: string[];
  header?: string[];
}

/** Collects a repeatable flag. Commander's variadic flags would consume the operands after them. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** `--agent` and `--scope`. `agents` and `scope` describe their defaults in the help. */
export function defineSelection(
  command: Command,
  { agents = 'all', scope = 'all' }: { agents?: string; scope?: string } = {},
): Command {
  return command
    .option('-a, --agent <id>', `which agents, as in cursor,codex (default: ${agents})`, collect)
    .addOption(
      new Option('-s, --scope <scope>', `which scope, by default ${scope}`).choices(SCOPES),
    );
}

export function defineConfigFile(command: Command): Command {
  return command.option('--config-file <file>', "use this file in place of the agent's own");
}

export function defineRegistry(command: Command): Command {
  return command.option(
    '--registry <url>',
    'the MCP registry (default: MCP_REGISTRY_URL, else the public one)',
  );
}

/** `--agent`, `--scope` and `--timeout`, as `register` has them. */
export function defineRegistration(command: Command): Command {
  return defineSelection(command, { agents: 'the detected ones', scope: 'user' }).option(
    '--timeout <duration>',
    'the limit for one tool call, such as 90s (default: 5m)',
  );
}

/** `--env` and `--header`. */
export function defineValues(command: Command): Command {
  return command
    .option(
      '-e, --env <KEY[=VALUE]>',
      `set a variable: \${secret:KEY} is a stored secret, and a bare KEY your own variable`,
      collect,
    )
    .option(
      '-H, --header <header>',
      `'Name: value', in which \${VAR} and \${secret:KEY} are references`,
      collect,
    );
}

export function defineStore(
  command: Command,
  about = 'what guards it: the system keychain (default), or a file that only you can read',
): Command {
  return command.addOption(new Option('--store <store>', about).choices(['keychain', 'file']));
}

export function selectionOf({ agent, scope, configFile }: SelectionFlags): Selection {
  return { agents: agent, scope, configFile };
}

export function timeoutsOf({ timeout, startupTimeout }: TimeoutFlags): {
  timeoutMs?: number;
  startupTimeoutMs?: number;
} {
  const read = (text: string | undefined, flag: string): number | undefined =>
    text === undefined ? undefined : parseDuration(text, flag);
  return {
    timeoutMs: read(timeout, '--timeout'),
    startupTimeoutMs: read(startupTimeout, '--startup-timeout'),
  };
}

/** A malformed flag may be a credential in the wrong place, so errors do not repeat it. */
export function valuesOf({ env = [], header = [] }: ValueFlags): {
  env: Record<string, Value>;
  headers: Record<string, Value>;
} {
  return {
    env: Object.fromEntries(env.map(parseVariable)),
    headers: Object.fromEntries(header.map(parseHeader)),
  };
}

function parseVariable(text: string): [string, Value] {
  const [, name, value] = /^([A-Za-z_][\w.-]*)=(.*)$/s.exec(text) ?? [];
  if (name && value !== undefined) return [name, parseOwnValue(value)];
  if (/^[A-Za-z_]\w*$/.test(text)) return [text, [{ variable: text }]];
  throw usageError(
    'bad-env',
    '--env takes KEY=VALUE, or a KEY alone to refer to that variable.',
    'A KEY is letters, digits and _. Repeat the flag for each variable.',
  );
}

function parseHeader(text: string): [string, Value] {
  const [, name, value] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:[ \t]*([^\r\n\0]*)$/.exec(text) ?? [];
  if (name && value !== undefined) return [name, parseOwnValue(value.trimEnd())];
  throw usageError(
    'bad-header',
    '--header takes a name, a colon and a value, on one line.',
    `For example: --header 'Authorization: Bearer \${API_TOKEN}'`,
  );
}
