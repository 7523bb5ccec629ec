import type { Host } from '../core/host.ts';

/** Whose server is being started, and by whom. */
export interface LauncherContext {
  name: string;
  project?: string;
  /** The id of the agent that the entry was written for. */
  agent: string;
  /** Leads to our state, whatever variables the agent has dropped. */
  host: Host;
  /** What the agent gave the launcher. */
  env: Record<string, string>;
  cwd: string;
  /** Each secret and token obtained so far, for a log or stored answers to leave out. */
  secrets: Set<string>;
}
