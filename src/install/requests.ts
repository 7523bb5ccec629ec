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

export interface UpdateRequest extends Pick<Selection, 'scope'> {
  /** Default: every server that has a newer version. */
  names?: readonly string[];
  /** The version for the one server that is named, newer or older. */
  to?: string;
  /** Agrees to whatever changes in the tools. */
  yes?: boolean;
  /** Agrees to start the servers of a project's file that the user did not register. */
  trust?: boolean;
  dryRun?: boolean;
}

export interface PinRequest extends Omit<Selection, 'configFile'> {
  /** Default: every server that runs through npx or uvx. */
  names?: readonly string[];
  /** Where entries differ in version or data: the id of the agent whose go on, or `installed`. */
  from?: string;
  /** Agrees to start the servers of a project's file that the user did not register. */
  trust?: boolean;
  /** Default: true. */
  verify?: boolean;
  dryRun?: boolean;
}
