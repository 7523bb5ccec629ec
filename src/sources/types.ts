import type { Context } from '../core/host.ts';
import type { Variable } from '../core/project.ts';
import type { Scope, ServerSpec } from '../core/server.ts';
import type { Value } from '../core/values.ts';
import type { DeploymentChange } from '../releases/store.ts';

export interface SourceRequest {
  /** A folder, file, URL, `npm:PKG`, `pypi:PKG` or `-`. Default: the project around the host's `cwd`. */
  source?: string;
  /** The words after `--`: a whole command or, beside a `source`, more arguments for it. */
  command?: readonly string[];
  /** What was read from stdin, when `source` is `-`. */
  text?: string;
  /** Replaces the derived name. Among a snippet's several servers, it picks one. */
  name?: string;
  scope: Scope;
  /** The folder that holds the project-scope files. Default: the host's `cwd`. */
  projectRoot?: string;
  /** Set over the source's own. They also answer what a `server.json` or a bundle asks for. */
  env?: Record<string, Value>;
  headers?: Record<string, Value>;
  /** For a URL. Default: `sse` when its path ends in `/sse`, else `http`. */
  transport?: 'http' | 'sse';
  /** Runs the source where it is, with no deployed copy. */
  link?: boolean;
  /** The server is to be tried and not registered, so nothing is deployed. */
  trial?: boolean;
  /** As `link`, with the development loop of a generated project. */
  dev?: boolean;
  /** The Node that runs the server. Default: one that outlives the shell. */
  node?: string;
  /** Tells this project from another of the same name. Default: its real path. */
  sourceId?: string;
}

/** Turns the spec of an entry into the one to try now: the staged copy, or a server started for it. */
export type Adapt = (spec: ServerSpec) => ServerSpec;

export interface ProvisionOptions {
  /** Proves the server, or throws, which leaves what was deployed as it is. */
  verify?: (adapt: Adapt) => Promise<unknown>;
  /** Replaces the deployment of a different project without asking. */
  force?: boolean;
  /** Runs just before a swap, so that a journal can be ahead of the files. */
  beforeSwap?: (change: DeploymentChange) => void | Promise<void>;
}

export interface Provisioned {
  /** Absent when nothing was deployed, or the deployed copy was already the same. */
  change?: DeploymentChange;
  notes: string[];
}

/** One server of a source. Resolving it reads files and does nothing else. */
export interface SourcedServer {
  name: string;
  /** What agents are given, with the request's `env` and `headers` in it. */
  spec: ServerSpec;
  /** A generated server, which reads its call limit from `TIMEOUT_VARIABLE`. */
  generated?: boolean;
  /** What a generated project declares. */
  variables?: Record<string, Variable>;
  /** Variables and headers of `spec` that the user left to their defaults. An update keeps the entry's. */
  unchosen?: string[];
  /** The agent is to sign in, which a key from an earlier registration would keep it from. */
  signsIn?: boolean;
  /** Set when `provision` deploys a copy. `replaces` is the source of a different project there now. */
  deployment?: { folder: string; source: string; replaces?: string };
  /** Things to tell the user. */
  notes: string[];
  /** Builds, stages, verifies and swaps, as far as this source needs. A dry run skips it. */
  provision(context: Context, options?: ProvisionOptions): Promise<Provisioned>;
}
