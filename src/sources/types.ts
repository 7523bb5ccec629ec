import type { Project, Variable } from '../core/project.ts';
import type { Scope, ServerSpec } from '../core/server.ts';
import type { Value } from '../core/values.ts';
import type { CarriedData } from '../releases/carry.ts';
import type { Deployment } from '../releases/stage.ts';
import type { TrialCopy } from '../releases/trial.ts';
import type { Build, Package, Recipe } from '../releases/types.ts';
import type { Installations } from '../state/installations.ts';
import type { Origin } from '../state/types.ts';
import type { Landmark } from './project-launcher.ts';

export interface SourceRequest {
  /** A path, a URL, `-`, or such as `npm:PKG` and `git+URL`. Default: the project around the host's `cwd`. */
  source?: string;
  /** The words after `--`: a whole command or, beside a `source`, the user's arguments for it. */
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
  /** What the user typed for each `OpenQuestion`, by its key. */
  answers?: ReadonlyMap<string, Value>;
  /** Nothing is stored, so no secret is asked for. */
  dryRun?: boolean;
  /** For a URL. Default: `sse` when its path ends in `/sse`, else `http`. */
  transport?: 'http' | 'sse';
  /** Runs the source where it is, or a package through npx or uvx. False has even a trial make a copy. */
  link?: boolean;
  /** Which of a package's commands starts the server. */
  bin?: string;
  /** Builds or installs it again, whatever is deployed. */
  force?: boolean;
  /** The base URL for `registry:NAME`. Default: MCP_REGISTRY_URL, else the public registry. */
  registry?: string;
  /** For `update`: the version of an origin to move to. Of a repository, a commit. */
  version?: string;
  /** The user agrees that a repository is built and run. */
  trust?: boolean;
  /** The server is to be tried and not registered, so nothing is deployed. */
  trial?: boolean;
  /** As `link`, with the development loop of a generated project. */
  dev?: boolean;
  /** The Node that runs the server. Default: one that outlives the shell. */
  node?: string;
  /** Says whose a deployed folder was, where its own record is gone. */
  installations?: Installations;
  /** Tells this project from another of the same name. Default: its real path. */
  sourceId?: string;
}

/** One server of a SOURCE, as plain data. Resolving it reads and downloads, and runs none of its code. */
export interface Source {
  kind:
    | 'folder'
    | 'script'
    | 'bundle'
    | 'package'
    | 'snippet'
    | 'url'
    | 'command'
    | 'registry'
    | 'git'
    | 'image';
  name: string;
  /** What agents are given, with the request's `env`, `headers` and arguments in it. */
  spec: ServerSpec;
  /** How many of the arguments are the source's own. The rest are the user's. */
  ownArgs: number;
  /** For code on this machine: what tells it from other code, however it is started. */
  id?: string;
  /** The files that start it where it is, by which an entry written by hand is recognised. */
  startFiles?: string[];
  /** A generated server, which reads its call limit from `TIMEOUT_VARIABLE`. */
  generated?: boolean;
  /** What a generated project declares. */
  variables?: Record<string, Variable>;
  /** Variables and headers of `spec` that the user left to their defaults. An update keeps the entry's. */
  unchosen?: string[];
  /** Variables that its env file sets, which an entry's own would hide. */
  drops?: string[];
  /** What it needs and was not given. */
  questions?: OpenQuestion[];
  /** The agent is to sign in, which a key from an earlier registration would keep it from. */
  signsIn?: boolean;
  /** Things to tell the user. */
  notes: string[];
  /** What the user must agree to before it is built. */
  consent?: Consent;
  /** For code that runs where it is. */
  build?: Build;
  /** For code that runs from a copy. */
  deployment?: Deployment;
  /** For a package, installed or left to its runner. */
  package?: Package;
  /** For any other source that has versions. */
  origin?: Origin;
  /** What the server saved while npx or uvx ran it. */
  carried?: CarriedData;
  /** For a generated HTTP project, which can be started to try it. */
  http?: HttpProject;
}

export interface Consent {
  question: string;
  /** Says yes where nobody can be asked. */
  flag: string;
}

export interface OpenQuestion {
  key: string;
  /** The server that asks. */
  server: string;
  /** The name by which `--env` answers it. */
  variable: string;
  description?: string;
  /** Left open, it becomes a reference to `variable`. */
  secret: boolean;
}

export interface HttpProject {
  root: string;
  /** Where it listens when it runs. Absent if it takes any free port. */
  url?: string;
  /** The variable by which a project entry refers to its key. */
  keyVariable: string;
}

/** A server whose code is on this machine. Every path here is a real, absolute one. */
export interface LocalCode {
  kind: 'folder' | 'script';
  name: string;
  /** The file to start where the source is. It may not be built yet. */
  file: string;
  /** For Python: what starts `file`, unless it starts itself. */
  interpreter?: string[];
  args: string[];
  /** Files by which a launcher could know the project, best first. */
  landmarks: Landmark[];
  project?: Project;
  /** Its dependencies are nowhere on this machine until it is deployed. */
  runsOnlyDeployed?: boolean;
  /** Makes `file` runnable. */
  build?: Build;
  recipe: Recipe;
}

/** A source made ready to try: as a staged copy, a server started for the purpose, or as it is. */
export interface Trial {
  /** Turns the spec of an entry into the one to start or contact now. */
  adapt(spec: ServerSpec): ServerSpec;
  /** What to add to the hint, should it fail. */
  advice?: string;
  copy?: TrialCopy;
  stop(): void;
}
