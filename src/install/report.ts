import type { Format, Json, KeyPath } from '../config/types.ts';
import type { CodedError } from '../core/errors.ts';
import type { Result } from '../core/result.ts';
import type { Scope } from '../core/server.ts';
import type { ToolChange } from '../core/tool-change.ts';

export interface Placement {
  /** The agent's id. */
  agent: string;
  scope: Scope;
  file: string;
}

/** One file's entries before and after, with credentials masked. */
export interface FileDiff {
  file: string;
  format: Format;
  created: boolean;
  entries: { path: KeyPath; before?: Json; after?: Json }[];
}

export interface DeploymentResult {
  name: string;
  folder: string;
  action: 'deployed' | 'removed' | 'reverted' | 'unchanged';
  /** For a package: its name and, once that is known, its version. */
  package?: { name: string; version?: string };
}

/** What a server said when it was started or contacted as its agents will. */
export interface Verified {
  status: 'connected' | 'needs-sign-in';
  tools: string[];
  startupMs?: number;
  /** Nothing has changed since it last answered, so it was not started again. */
  earlier?: boolean;
  /** How its tools differ from those that were approved, if any were. */
  changes?: ToolChange[];
}

/** What a command did or, in a dry run, would do. It holds no credential. */
export interface Report {
  dryRun: boolean;
  results: Result[];
  deployments: DeploymentResult[];
  /** Filled by a dry run. */
  changes: FileDiff[];
  notes: string[];
  /** Set when the command as a whole failed, though some of `results` may have been applied. */
  failure?: CodedError;
}

export interface RegisterReport extends Report {
  /** One for a source, or as many as a snippet holds. */
  servers: { name: string; verified?: Verified }[];
}

/** What has become of the version that a server is at. */
export interface VersionStatus {
  name: string;
  scope: Scope;
  source: string;
  version: string;
  /** The version to move to, if there is one. */
  latest?: string;
  status?: 'deprecated' | 'withdrawn';
  /** The publisher's words on that. */
  message?: string;
  error?: CodedError;
}

export interface OutdatedReport {
  servers: VersionStatus[];
  /** The names whose version npx or uvx chooses. */
  unpinned: string[];
}

export interface Update extends VersionStatus {
  /** Absent if the server has nowhere to move. */
  to?: string;
  updated?: boolean;
  /** Absent if the tools of either version are not known. */
  changes?: ToolChange[];
}

export interface UpdateReport extends Report {
  updates: Update[];
}

export const RESTART_NOTE = 'An agent that is already running sees this once you restart it.';

export function isChange({ action }: Result): boolean {
  return action !== 'skipped' && action !== 'unchanged';
}

/** These wait for a decision from the user, whichever agents were asked for. */
const UNDECIDED = ['name-taken', 'untrusted'];

/** An agent that was only detected may be passed over, as long as the server gets somewhere. */
export function failureOf(results: Result[], isNamed: boolean): CodedError | undefined {
  const placed = new Set(results.filter(({ reason }) => !reason).map(({ name }) => name));
  const failing = results.filter(
    ({ name, reason }) =>
      reason && (isNamed || !placed.has(name) || UNDECIDED.includes(reason.code)),
  );
  // What stopped the server everywhere says more than one agent's limits.
  const counts = new Map<CodedError | undefined, number>();
  for (const { reason } of failing) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  return [...counts].sort(([, one], [, other]) => other - one)[0]?.[0];
}

/** The reports of one command's several plans, as one. */
export function mergeReports(reports: Report[], dryRun: boolean, notes: string[]): Report {
  const failure = reports.find((report) => report.failure)?.failure;
  return {
    dryRun,
    results: reports.flatMap(({ results }) => results),
    deployments: reports.flatMap(({ deployments }) => deployments),
    changes: reports.flatMap(({ changes }) => changes),
    notes: [...new Set([...reports.flatMap((report) => report.notes), ...notes])],
    ...(failure && { failure }),
  };
}
