import type { CodedError } from '../core/errors.ts';
import type { Value } from '../core/values.ts';
import type { Report, Verified } from '../install/report.ts';

// Part of the library's types, so nothing here may lead to Node's.

export interface SetupRequest {
  /** Default: the detected ones. */
  agents?: readonly string[];
  /** Agrees to whatever the project's list would run. */
  trust?: boolean;
  /** Values for the list's variables. A reference to the variable itself withdraws an earlier one. */
  env?: Record<string, Value>;
  /** Starts each server once, which also fetches its package. Default: true. */
  verify?: boolean;
  dryRun?: boolean;
}

export interface SetupServer {
  name: string;
  /** What it runs or contacts, and what is built for it, with credentials masked. */
  runs: string[];
  /** The user had not approved it, as it is now, before this command. */
  isNew: boolean;
  /** Variables that still have no value. */
  missing: string[];
  verified?: Verified;
  /** Why it could not be built, started or reached. */
  problem?: CodedError;
}

export interface SetupReport extends Report {
  /** The folder of `.mcp.json`. */
  root: string;
  servers: SetupServer[];
}
