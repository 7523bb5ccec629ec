import { decodeEntry } from '../agents/decode.ts';
import { bothFilters } from '../agents/tool-filter.ts';
import type { Agent } from '../agents/types.ts';
import type { JsonObject } from '../config/types.ts';
import { type ServerSpec, valuesIn, WORKSPACE_VARIABLE } from '../core/server.ts';
import { referencesIn, type Value } from '../core/values.ts';
import type { Installations } from './installations.ts';
import type { Launched } from './types.ts';

// An entry that runs the launcher is `node …/.launcher/launcher.cjs NAME ID`. Its server is stored.

export const LAUNCHER_FILE = 'launcher.cjs';
const LAUNCHER_PATH = /[\\/]\.launcher[\\/]launcher\.cjs$/;

/** The name and id with which an entry runs the launcher, if it does. */
export function launcherArguments(spec?: ServerSpec): [name: string, id: string] | undefined {
  const [file, name, id] = spec?.transport === 'stdio' ? spec.args : [];
  const isLauncher = typeof file === 'string' && LAUNCHER_PATH.test(file);
  return isLauncher && typeof name === 'string' && typeof id === 'string' ? [name, id] : undefined;
}

/** The server that an entry stands for, behind the launcher if it runs that. */
export function readEntry(
  agent: Agent,
  entry: JsonObject,
  installations: Installations,
): { spec?: ServerSpec; launched?: Launched } {
  const own = decodeEntry(agent, entry);
  const [name, id] = launcherArguments(own) ?? [];
  if (!own || name === undefined) return { spec: own };
  const launched = installations
    .named(name)
    .flatMap((installation) => Object.values(installation.launched ?? {}))
    .find((it) => it.id === id);
  return { spec: serverBehind(own, launched), launched };
}

export function serverOf(
  agent: Agent,
  entry: JsonObject,
  installations: Installations,
): ServerSpec | undefined {
  return readEntry(agent, entry, installations).spec;
}

/** The stored server, with what its entry, `own`, adds: timeouts, a tool filter and variables. */
export function serverBehind(own: ServerSpec, launched: Launched | undefined): ServerSpec {
  if (!launched) return own;
  const { spec } = launched;
  const { timeoutMs, startupTimeoutMs } = own;
  const tools = bothFilters(own.tools, spec.tools);
  return {
    ...spec,
    ...(spec.transport === 'stdio' && { env: { ...ownVariables(own, launched), ...spec.env } }),
    ...(timeoutMs && { timeoutMs }),
    ...(startupTimeoutMs && { startupTimeoutMs }),
    ...(tools && { tools }),
  };
}

/** The variables of the agent's environment that a server refers to. */
export function variablesUsedBy(spec: ServerSpec): string[] {
  const names = valuesIn(spec).flatMap((value) => referencesIn(value).map((it) => it.variable));
  // A secret's reference has a colon in it.
  return [...new Set(names)].filter((name) => /^\w+$/.test(name));
}

/** The variables that a launcher's entry sets for its server, and not just to inform the launcher. */
export function ownVariables(own: ServerSpec, { spec }: Launched): Record<string, Value> {
  const passed = variablesUsedBy(spec);
  const isOwn = ([name, value]: [string, Value]): boolean =>
    name !== WORKSPACE_VARIABLE && (typeof value === 'string' || !passed.includes(name));
  return Object.fromEntries(Object.entries(own.transport === 'stdio' ? own.env : {}).filter(isOwn));
}
