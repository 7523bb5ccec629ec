import type { Value } from './values.ts';

export const SCOPES = ['user', 'project', 'local'] as const;
export type Scope = (typeof SCOPES)[number];

export const DEFAULT_TIMEOUT_MS = 5 * 60_000;

/** Tells a generated server its call limit, so that it and the agent agree. */
export const TIMEOUT_VARIABLE = 'MCP_CALL_TIMEOUT_MS';

export interface StdioTransport<Text> {
  transport: 'stdio';
  command: Text;
  args: Text[];
  env: Record<string, Text>;
  cwd?: string;
}

export interface RemoteTransport<Text> {
  transport: 'http' | 'sse';
  url: Text;
  headers: Record<string, Text>;
}

/** A server in no agent's dialect. References are still references. */
export type ServerSpec = (StdioTransport<Value> | RemoteTransport<Value>) & {
  timeoutMs?: number;
  startupTimeoutMs?: number;
};

/** A server ready to start or contact: references expanded, `env` complete. Never stored. */
export type Launch = StdioTransport<string> | RemoteTransport<string>;

/** A command's variables, or a URL's headers. */
export function settingsOf(spec: ServerSpec): Record<string, Value> {
  return spec.transport === 'stdio' ? spec.env : spec.headers;
}

/** Every value that may hold a reference. */
export function valuesIn(spec: ServerSpec): Value[] {
  const words = spec.transport === 'stdio' ? [spec.command, ...spec.args] : [spec.url];
  return [...words, ...Object.values(settingsOf(spec))];
}
