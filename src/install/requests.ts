import type { Scope } from '../core/server.ts';

// Part of the library's types, so nothing here may lead to Node's.

/** Narrows a command to some agents, one scope or one file. */
export interface Selection {
  /** Ids, such as `claude-code` and `cursor`. */
  agents?: readonly string[];
  scope?: Scope;
  /** Stands in for the own file of one agent, whose dialect it is read and written in. */
  configFile?: string;
}

export interface NameRequest extends Selection {
  name: string;
  dryRun?: boolean;
}
