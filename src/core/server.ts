import { secretKeysIn, type Value } from './values.ts';

export const SCOPES = ['user', 'project', 'local'] as const;
export type Scope = (typeof SCOPES)[number];

export const DEFAULT_TIMEOUT_MS = 5 * 60_000;

/** Tells a generated server its call limit, so that it and the agent agree. */
export const TIMEOUT_VARIABLE = 'MCP_CALL_TIMEOUT_MS';

/** By this, an editor's entry tells the launcher its `${workspaceFolder}`. */
export const WORKSPACE_VARIABLE = 'MCP_WORKSPACE_FOLDER';

/** What only the launcher does. In an update, `false` switches it off and absence keeps it. */
export interface LauncherOptions {
  /** Starts the server at the first call that needs it. */
  lazy?: boolean;
  /** Keeps a log. With `payloads`, that holds arguments and results too. */
  log?: boolean | 'payloads';
}

export interface StdioTransport<Text> {
  transport: 'stdio';
  command: Text;
  args: Text[];
  env: Record<string, Text>;
  cwd?: string;
  /** A file of further variables, which the agent reads. */
  envFile?: string;
}

/** A client that was registered with the server's provider beforehand. */
export interface OAuthClient<Text> {
  clientId?: Text;
  clientSecret?: Text;
  scopes?: string[];
  callbackPort?: number;
}

/** The only tools that the model is offered, or those that it is not. */
export type ToolFilter = { allow: string[] } | { deny: string[] };

export function passesFilter(filter: ToolFilter | undefined, tool: string): boolean {
  if (!filter) return true;
  return 'allow' in filter ? filter.allow.includes(tool) : !filter.deny.includes(tool);
}

export interface RemoteTransport<Text> {
  transport: 'http' | 'sse';
  url: Text;
  headers: Record<string, Text>;
  oauth?: OAuthClient<Text>;
  /** It is to use the sign-in of `login`, rather than its agent's own. */
  signedIn?: true;
}

/** A server in no agent's dialect. References are still references. */
export type ServerSpec = (StdioTransport<Value> | RemoteTransport<Value>) & {
  timeoutMs?: number;
  startupTimeoutMs?: number;
  tools?: ToolFilter;
  /** In its text, `${workspaceFolder}`, `${userHome}` and the like stand for those folders. */
  folderVariables?: true;
  /** Its agent cannot fill in its references, so the launcher does. */
  expands?: boolean;
} & LauncherOptions;

/** The tokens that `login` stored for a URL, if it has stored any. */
export interface SignIn {
  /** Tells one installation's sign-in from another's. */
  readonly key: string;
  /** The command that signs in, with these scopes besides those that it has. */
  command(scopes?: string[]): string;
  /** An access token that has not expired and is not `refused`, refreshed if need be. */
  token(refused?: string): Promise<string | undefined>;
  /** The tokens that it has lately given out, for output to hide. */
  given(): string[];
  /** Resolves once no refresh is under way. To exit sooner could lose the new token. */
  settled(): Promise<unknown>;
}

export type RemoteLaunch = RemoteTransport<string> & { signIn?: SignIn };

/** A server ready to start or contact: references expanded, `env` complete. Never stored. */
export type Launch = (StdioTransport<string> | RemoteLaunch) & {
  /** The stored secrets that were filled in, for output to hide. */
  secrets?: string[];
};

/** A command's variables, or a URL's headers. */
export function settingsOf(spec: ServerSpec): Record<string, Value> {
  return spec.transport === 'stdio' ? spec.env : spec.headers;
}

/** With such a header, nobody signs in: agents send it, and so do we. */
export function hasAuthorization(headers: object): boolean {
  return Object.keys(headers).some((name) => /^authorization$/i.test(name));
}

/** Every value that may hold a reference. */
export function valuesIn(spec: ServerSpec): Value[] {
  if (spec.transport === 'stdio') return [spec.command, ...spec.args, ...Object.values(spec.env)];
  const { clientId, clientSecret } = spec.oauth ?? {};
  const client = [clientId, clientSecret].filter((value) => value !== undefined);
  return [spec.url, ...Object.values(spec.headers), ...client];
}

/** The stored secrets that a server refers to. */
export function secretKeysOf(spec: ServerSpec): string[] {
  return secretKeysIn(valuesIn(spec));
}

/** The words of a `command` that is a whole command line. A path with a space in it stays one. */
export function splitCommand(command: string): string[] {
  if (!/^[\w.-]+ /.test(command) || /\.(exe|cmd|bat)$/i.test(command)) return [command];
  return splitWords(command);
}

/** The words that a shell makes of a command line. */
export function splitWords(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}
