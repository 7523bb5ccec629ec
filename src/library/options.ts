import type { Host } from '../core/host.ts';
import type { LauncherOptions } from '../core/server.ts';
import type { NameRequest, PinRequest, Selection, UpdateRequest } from '../install/requests.ts';
import type { StatusRequest } from '../install/status.ts';
import type { LoginRequest, LogoutRequest } from '../login/types.ts';
import type { SetupRequest } from '../setup/types.ts';
import type { SearchRequest } from '../sources/registry/types.ts';
import type { ToolsRequest } from '../tools/types.ts';

export interface CallOptions {
  /** The home, working folder, environment and platform to act on. Default: this process's. */
  host?: Host;
  signal?: AbortSignal;
  /** Told of each slow step as it starts. */
  onProgress?: (message: string) => void;
}

export interface GenerateOptions extends CallOptions {
  /** Where the project goes. It must be new or empty. */
  directory: string;
  /** `sdk` (the default), `raw`, `http`, `raw-http`, `python`, or a team's folder or git URL. */
  template?: string;
  /** Default: the folder's name. */
  name?: string;
  description?: string;
  addons?: string[];
  /** The add-ons' flags, with `--base-url` as `baseUrl`. */
  addonOptions?: Record<string, string | string[] | boolean>;
  /** `github`, `gitlab` or `none`. */
  ci?: string;
  packageManager?: string;
  /** Installs dependencies and builds. Default: true, or false for a team's template. */
  install?: boolean;
  /** Starts a git repository, unless the folder is inside one. Default: true. */
  git?: boolean;
  dryRun?: boolean;
}

export interface GeneratedProject {
  root: string;
  name: string;
  /** From the root, sorted. What the package manager writes is not listed. */
  files: string[];
  installed: boolean;
  notes: string[];
}

export interface RegisterOptions extends Selection, LauncherOptions, CallOptions {
  /** A path, a URL, `npm:PKG`, `pypi:PKG`, `registry:NAME`, `git+URL` or `docker:IMAGE`. */
  source?: string;
  /** For `registry:NAME`. Default: MCP_REGISTRY_URL, else the public registry. */
  registry?: string;
  /** Agrees that a git repository is built and run. */
  trust?: boolean;
  /** A program and its arguments or, beside a `source`, more arguments for it. */
  command?: readonly string[];
  name?: string;
  /** In a value, `${NAME}` refers to that variable and `${secret:KEY}` to a stored secret, as in `headers`. */
  env?: Record<string, string>;
  headers?: Record<string, string>;
  /** A file of further variables, which is read each time that the server starts. */
  envFile?: string;
  /** Variables, headers or flags whose values are no credentials, whatever they look like. */
  plain?: readonly string[];
  transport?: 'http' | 'sse';
  /** The limit for one tool call. Default: the entry's present one, else five minutes. */
  timeoutMs?: number;
  startupTimeoutMs?: number;
  /** Which of a package's commands starts the server. */
  bin?: string;
  /** Runs the source where it is, or a package through npx or uvx, with no deployed copy. */
  link?: boolean;
  /** The Node that runs the server. Default: one that outlives the shell. */
  node?: string;
  /** Identifies a source whose folder moves, as an extension's does. Default: its real path. */
  sourceId?: string;
  /** Default: true. */
  verify?: boolean;
  /** Replaces an unrelated server that has the name. */
  force?: boolean;
  dryRun?: boolean;
}

export type NameOptions = NameRequest & CallOptions;
export type SetupOptions = Omit<SetupRequest, 'env'> & Pick<RegisterOptions, 'env'> & CallOptions;
export type PinOptions = PinRequest & CallOptions;
export type ListOptions = Selection & CallOptions;
export type UpdateOptions = UpdateRequest & CallOptions;
export type LogsOptions = Pick<NameRequest, 'name' | 'agents'> & CallOptions;
export type SearchOptions = SearchRequest & CallOptions;
export type LoginOptions = LoginRequest & CallOptions;
export type LogoutOptions = LogoutRequest & CallOptions;
export type StatusOptions = StatusRequest & CallOptions;
export type ToolsOptions = ToolsRequest & CallOptions;
