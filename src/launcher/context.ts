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
  /** Each secret and token that has been obtained so far. None may reach a file. */
  secrets: Set<string>;
}
