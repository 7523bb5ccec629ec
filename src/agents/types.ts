import type { ConfigFile, ConfigView, Format, JsonObject } from '../config/types.ts';
import type { Scope } from '../core/server.ts';
import type { Exclusion } from '../system/git-exclude.ts';
import type { Folders } from './folders.ts';
import type { RuleForm, RuleKind } from './rule-forms.ts';

/** The parts of an entry that hold text. */
export type Place = 'command' | 'args' | 'env' | 'url' | 'headers';

/** How an agent expands variables in an entry's text. */
export interface VariableSyntax {
  /** Writes a reference. It is given `NAME`, or `NAME:-fallback` where `fallbacks` holds. */
  write: (inside: string) => string;
  /** Finds references: group 1 is the name, group 2 the fallback. */
  pattern: RegExp;
  fallbacks?: boolean;
  /** Where it expands them. Default: everywhere. */
  places?: Place[];
  /** Where it expands a value only if that begins with a reference. */
  onlyAtStartIn?: Place[];
  /** Other text that it would substitute or execute in those places. */
  special?: RegExp;
  /** It fills in `${workspaceFolder}`, `${userHome}` and the like. */
  folders?: boolean;
  /** Where an unset reference stays as written. Elsewhere it becomes empty. */
  keepsUnset?: Place[];
  /** What a referenced variable must not hold, and what happens if it does. */
  fragile?: { pattern: RegExp; places?: Place[]; effect: string };
  /** Scopes in which nothing is expanded. */
  ignoredIn?: Scope[];
  /** What the user must know for a reference to work. It follows the agent's name. */
  caveat?: string;
}

/** Fields that name a variable, for agents that do not expand text. */
export interface NamingFields {
  /** A list of variables to pass on under their own names. */
  passed?: string;
  /** The variable that holds a bearer token. */
  bearer?: string;
  /** It rejects an Authorization header given in any other way. */
  bearerOnly?: boolean;
  /** A map from header to variable. */
  headers?: string;
  /** References in a URL or header work only for variables that `passed` lists. */
  passedGatesReferences?: boolean;
}

/** The lists by which an entry limits a server's tools. */
export interface ToolFields {
  /** The object that holds them, where that is not the entry itself. */
  in?: string;
  allow?: string;
  deny?: string;
  emptyAllowsAll?: boolean;
  /** `deny` is no list, but maps each hidden tool to this value. */
  hiddenAs?: string;
}

/** The field for each part of an OAuth client, within the entry's object `in`. */
export interface OAuthFields {
  in: string;
  clientId: string;
  clientSecret?: string;
  scopes?: string;
  callbackPort?: string;
  /** The scopes are one string, with spaces between. */
  joinsScopes?: boolean;
  /** A field that must be true for the others to count. */
  switch?: string;
  /** It is not known to expand references here. */
  literal?: boolean;
}

/** How an entry states one transport. */
export interface TransportFields {
  /** The value of the dialect's type field. */
  type?: string;
  /** The field that holds the command or the URL. */
  field: string;
  /** What the user must know when an entry gets this transport. */
  caveat?: string;
}

export interface Dialect {
  stdio: TransportFields;
  http?: TransportFields;
  sse?: TransportFields;
  /** Default `type`. */
  typeField?: string;
  /** Further fields that it takes a URL from. */
  otherUrlFields?: string[];
  /** What a `url` with no type means, where that is not Streamable HTTP. */
  untypedUrl?: 'sse' | 'skipped';
  /** The program and its arguments are one list. */
  commandList?: 'required' | 'preferred';
  /** It also loads the older `command: { path, args, env }`. */
  commandObject?: boolean;
  /** It joins them with spaces, unquoted, and has a shell run that line. */
  shellLine?: boolean;
  env: string;
  /** Variables, in capitals, that it removes from an entry without a word. */
  droppedVariables?: string[];
  /** The path of the header map within an entry. */
  headers: [string] | [string, string];
  cwd?: boolean;
  envFile?: boolean;
  tools?: ToolFields;
  oauth?: OAuthFields;
  /** An entry with `settings` and no command is a server that one of its extensions starts. */
  extensionServers?: boolean;
  /** Fields of other dialects that it is known to pass over. */
  ignores?: string[];
  /** The transport's fields may sit in an object of this name. */
  nestedIn?: string;
  /** An entry repeats its name in `name`. */
  named?: boolean;
  /** Fields that every entry needs, with the values that a new one gets. */
  required?: JsonObject;
  naming?: NamingFields;
  /** The user's own fields that make sense for a remote server only. */
  remoteOnly?: string[];
}

export interface TimeoutField {
  field: string;
  unit: 'ms' | 's';
  fractions?: boolean;
  /** In milliseconds, whatever the unit. */
  minMs?: number;
  maxMs?: number;
  defaultMs?: number;
  /** The default for a remote server, where that differs. */
  remoteDefaultMs?: number;
}

/**
 * What a server gets of the agent's environment: everything, all but secret-looking names,
 * a few basics such as HOME and PATH, or those basics as a desktop session has them.
 */
export type Inheritance = 'all' | 'no-secrets' | 'basics' | 'session';

/** A setting outside the entries that switches servers off by name. */
export interface NameSwitch {
  /** A JSON file. */
  file: string;
  path: string[];
  /** A list of the names that are off, a list of the only ones that are on, or `{NAME: {enabled}}`. */
  kind: 'excluded' | 'allowed' | 'flags';
  /** It covers entries of this scope alone. */
  scope?: Scope;
  ignoresCase?: boolean;
}

export interface Agent {
  id: string;
  name: string;
  aliases?: string[];
  /** `run`: our end-to-end suite connects the real program. Otherwise, what we read. */
  evidence: 'run' | 'source' | 'docs';
  /** The version that was run. */
  version?: string;
  /** Its programs, where the name belongs to nothing else. */
  programs?: string[];
  /** Paths that show it is installed. Default: the folders of its user files. */
  markers?: (folders: Folders) => string[];
  /** Started from an icon, so the shell's PATH cannot be counted on. */
  desktop?: boolean;

  format: Format;
  /** The key of its server map. */
  key: string;
  /** The key of the object that holds its server map, where that is not the top level. */
  outerKey?: string;
  /** A second map, inside the first, that it loads too. */
  innerKey?: string;
  /** The map is a list of entries, each with a `name`. */
  list?: boolean;
  /** Top-level settings without which it rejects the file. */
  seed?: JsonObject;
  /** Candidate files, preferred first. The first that exists is used. */
  userFiles: (folders: Folders) => string[];
  /** Likewise, from the project's root, with `/`. */
  projectFiles?: string[];
  /** A project folder in which it loads every file of its format. */
  projectFolder?: string;
  /** A file in the project, or a section of the user file for each project. */
  local?: { file: string } | { section: string };
  /** It loads every candidate that exists, not just the first. */
  loadsAll?: boolean;
  /** Variables that move its user file. */
  movedBy?: string[];
  /** Other agents' files that it loads as well. */
  alsoReads?: [id: string, scope: Scope][];
  /** It still gets an entry of its own: some versions skip those files, or read them differently. */
  needsOwnEntry?: boolean;
  /** What the user must know when an entry goes into a file whose path matches. */
  fileCaveat?: { path: RegExp; text: string };
  /** Entries of one name in two scopes are merged field by field, rather than one winning. */
  mergesScopes?: boolean;
  /** What makes it refuse a whole file. */
  rejects?: (keyof ConfigView['quirks'])[];
  /** One invalid entry stops it loading the whole file. */
  strictEntries?: boolean;
  reservedNames?: string[];
  /** The names that it accepts, where it is known to refuse others. */
  names?: RegExp;

  dialect: Dialect;
  syntax?: VariableSyntax;
  timeout?: TimeoutField;
  startupTimeout?: TimeoutField;
  /** How long it waits for a start where it has no such field, and what else changes that. */
  startupLimit?: { defaultMs: number; variable?: string; followsTimeout?: boolean };
  /** What to do instead, where it has no start-up field. */
  startupAdvice?: string;
  /** A field of the entry, or a list of names in its section for the current project. */
  off?: { field: string; value: boolean } | { list: string };
  /** The switch of an entry in the map under `innerKey`, where that differs. */
  innerOff?: { field: string; value: boolean };
  /** Its other ways to switch a server off. `enable` undoes them, and `disable` uses none. */
  alsoOff?: (folders: Folders, root: string) => NameSwitch[];
  /** How it hides a tool outside the entry, and how it approves one. The first that fits is written. */
  toolRules?: Partial<Record<RuleKind, RuleForm[]>>;
  /** JSON files in which people put its servers, and where it does not look for any. */
  wrongFiles?: (folders: Folders, root: string) => [file: string, meant: Scope][];

  /** Absent where unknown: launches then assume `all`, and nothing relies on it. */
  inherits?: Inheritance;
  /** It starts a server, and resolves a relative `cwd`, in the folder of the config file. */
  startsBesideFile?: boolean;
  /** It always starts a project's server in that project's root. */
  startsInRoot?: boolean;
  /** It starts `.cmd` scripts such as `npx` on Windows without `cmd /c`. */
  runsWindowsScripts?: boolean;
  /** What the user must do before a project entry starts. */
  projectApproval?: string;
  /** How to sign in to a server that asks for OAuth. `NAME` stands for the server. */
  signIn?: string;
}

/** One server map in one file. */
export interface Location {
  agent: Agent;
  scope: Scope;
  file: ConfigFile;
  /** The path of the server map. */
  key: string[];
  /** The project's root, outside user scope. */
  root?: string;
  /** Set where it was chosen as this user's alone, with the rule that keeps its file out of git. */
  personal?: { exclusion?: Exclusion };
  /** The file came from `--config-file`, so the agent's other settings may not go with it. */
  isChosen?: boolean;
}
