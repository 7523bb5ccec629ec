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
