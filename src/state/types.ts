import type { Rule } from '../agents/tool-rules.ts';
import type {
  ConfigFile,
  FileChange,
  Format,
  Json,
  JsonObject,
  KeyPath,
  Patch,
} from '../config/types.ts';
import type { Result } from '../core/result.ts';
import type { Scope, ServerSpec, ToolFilter } from '../core/server.ts';
import type { Value } from '../core/values.ts';
import type { Exclusion } from '../system/git-exclude.ts';

/** What we know of one name, for the user or in one project. */
export interface Installation {
  name: string;
  project?: string;
  /** Recognises the project's folder after a rename. */
  projectId?: string;
  /** Under the key `current`: what was last registered. */
  source?: Record<string, SourceRecord>;
  /** The entries that we wrote, by `mapId`. */
  entries?: Record<string, EntryRecord>;
  /** Disabled entries of agents that have no switch, by `mapId`. */
  parked?: Record<string, Parked>;
  /** The servers behind entries that run the launcher, by `mapId`. */
  launched?: Record<string, Launched>;
  /** Hashes of the project entries that the user registered or approved. */
  trusted?: Record<string, true>;
  /** The settings that the user said are no credentials, each with a hash of its value then. */
  plain?: Record<string, string>;
  /** What `setup` was told, by the list's `mapId`, and the approvals that it gave. */
  setup?: Record<string, SetupAnswers | true>;
  /** By `mapId` and action. */
  layout?: Record<string, Layout>;
  /** By `mapId` and agent. */
  limits?: Record<string, LimitRecord>;
  /** By `mapId`, agent, the scope of their file, and kind of rule. */
  rules?: Record<string, RulesRecord>;
}

/** Where a server came from, so that `update` can ask there again. */
export interface Origin {
  /** A SOURCE with no version, such as `registry:NAME`. */
  source: string;
  version: string;
  /** The address of the MCP registry. */
  registry?: string;
  /** Which of a `server.json`'s ways was taken: a package's type, or a remote's transport. */
  via?: string;
  /** The origin of a remote's URL, to which alone `answers` apply. */
  host?: string;
  /** Its package is left to npx or uvx. */
  link?: boolean;
  /** The user's settings, by variable. Null stands for a credential, which only its entry has. */
  answers?: Record<string, Value | null>;
}

export interface SourceRecord {
  kind: string;
  id?: string;
  version?: string;
  origin?: Origin;
  /** The release that `tools` were found in, if it is deployed. */
  release?: string;
  tools?: string[];
}

export interface EntryRecord {
  agent: string;
  scope: Scope;
  format: Format;
  /** The command and the source's own arguments, or the URL. Further arguments are the user's. */
  start?: string[];
  /** For code on this machine: whose it is. */
  sourceId?: string;
  /** The deployed folder that it runs. */
  deployment?: string;
  /** It is this user's alone, though its file may lie in the project. */
  personal?: true;
  /** `setup` wrote it, with these variables or headers, for the list in the folder `root`. */
  setup?: { root: string; settings: string[] };
  origin?: Origin;
  /** Names the tools that it had when the user last verified or accepted them. */
  approved?: string;
}

/** What the launcher runs for one entry. A launcher of an earlier release may read it. */
export interface Launched {
  /** The entry names it by this, which nobody else can guess. */
  id: string;
  agent: string;
  spec: ServerSpec;
  /** The same for those entries of an installation that start it alike. */
  fingerprint: string;
}

/** An entry taken out of its file, with its text so that it returns whole. */
export interface Parked {
  entry: JsonObject;
  source?: string;
  /** Puts it back in its very place, if the file has not changed since. */
  patch?: Patch;
}

/** What adding or switching off an entry did to the file around it. */
export interface Layout {
  created: KeyPath[];
  /** What the switch was set to, if it was written out. */
  was?: Json;
}

/** The limit that we put on the tools of one entry. */
export interface LimitRecord {
  agent: string;
  scope: Scope;
  filter: ToolFilter;
  /** What the entry hid by itself before. */
  own?: ToolFilter;
  /** The part that was set for no agent in particular, which a further one gets too. */
  forAll?: ToolFilter;
  /** The entry is a copy of the project's, made only to have this limit. */
  isCopy?: boolean;
}

/** A rule about one tool that we added, with the value that it replaced. */
export type OwnRule = Rule & { tool: string; was?: Json };

export interface RulesRecord {
  /** Absent for rules in the entry. */
  file?: ConfigFile;
  rules: OwnRule[];
  /** Maps and lists that had to be made to hold them. */
  created: KeyPath[];
}

/** What `setup` last ran for a server in a project's list, with one user's values for its variables. */
export interface SetupAnswers {
  /** The command or the URL that they were given for. */
  start: string[];
  isRemote: boolean;
  /** Text, or a reference to a stored secret. */
  answers: Record<string, Value>;
}

export type Part =
  | 'source'
  | 'entries'
  | 'parked'
  | 'launched'
  | 'trusted'
  | 'plain'
  | 'layout'
  | 'limits'
  | 'rules'
  | 'setup';

/** One value of one installation. */
export interface StateEdit {
  name: string;
  project?: string;
  part: Part;
  key: string;
  /** Absent to delete it. */
  value?:
    | SourceRecord
    | EntryRecord
    | Parked
    | Launched
    | Layout
    | LimitRecord
    | RulesRecord
    | SetupAnswers
    | true
    | string;
}

/** An edit with the value that it replaced. */
export interface StateChange extends StateEdit {
  before?: StateEdit['value'];
}

/** What one swap did to a deployed folder. */
export interface ReleaseChange {
  name: string;
  folder: string;
  /** The release that was there. Absent for a first deployment. */
  before?: string;
  /** The release that is there now. Absent after a removal. */
  after?: string;
  /** Where the user's edited code went. */
  aside?: string;
}

export interface JournalStep {
  config?: FileChange;
  state?: StateChange[];
  deployment?: ReleaseChange;
  /** Another project's files left the folder. */
  moved?: { folder: string; to: string };
  /** Git was told to ignore a file. */
  exclusion?: Exclusion;
  results?: Result[];
  /** Some of its texts stand for credentials that are now in the secret store. */
  hasMarks?: boolean;
  /** Set once its credentials are taken out: the variables that now stand for those that are gone. */
  expired?: string[];
}
