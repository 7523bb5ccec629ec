import type { CodedError } from './errors.ts';
import type { Scope } from './server.ts';

export type Action =
  | 'added'
  | 'updated'
  | 'replaced'
  | 'removed'
  | 'enabled'
  | 'disabled'
  | 'reverted'
  | 'unchanged'
  | 'skipped';

/** What became of one server in one agent. */
export interface Result {
  name: string;
  /** The agent's id. */
  agent: string;
  scope: Scope;
  /** Absent where the agent has no file for the scope. */
  file?: string;
  action: Action;
  /** The call limit that the agent now has, if it has such a setting. */
  timeoutMs?: number;
  /** For a copy: the fields of the original that it does not get. */
  leftBehind?: string[];
  /** The variables or headers that the entry loses, as its source lacks them. */
  dropped?: string[];
  /** Why it was skipped. */
  reason?: CodedError;
}
