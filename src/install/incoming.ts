import type { Host } from '../core/host.ts';
import { declaredSecrets } from '../core/project.ts';
import {
  type LauncherOptions,
  type ServerSpec,
  TIMEOUT_VARIABLE,
  type ToolFilter,
} from '../core/server.ts';
import { type Secret, secretsOf } from '../secrets/detect.ts';
import type { Source, SourceRequest } from '../sources/types.ts';
import type { Selection } from './requests.ts';

export interface RegisterRequest
  extends Selection,
    LauncherOptions,
    Omit<SourceRequest, 'scope' | 'projectRoot' | 'installations' | 'answers'> {
  /** Default: the entry's present one, else five minutes. */
  timeoutMs?: number;
  startupTimeoutMs?: number;
  /** A file of further variables, which is read each time that the server starts. */
  envFile?: string;
  /** An entry that has no timeout gets none. */
  keepsTimeout?: boolean;
  /** Variables, headers or flags whose values are no credentials, whatever they look like. */
  plain?: readonly string[];
  /** Default: true. */
  verify?: boolean;
  /** Takes over a name that an unrelated server has, and builds again whether or not it must. */
  force?: boolean;
  dryRun?: boolean;
}

/** A server on its way into agents: from a source, or copied from another agent's file. */
export interface Incoming
  extends Pick<
    Source,
    | 'name'
    | 'spec'
    | 'ownArgs'
    | 'id'
    | 'startFiles'
    | 'generated'
    | 'unchosen'
    | 'drops'
    | 'signsIn'
    | 'deployment'
    | 'package'
    | 'origin'
  > {
  kind: Source['kind'] | 'copy';
  secrets: Secret[];
  plain?: readonly string[];
  /** The variables that its project says are credentials. */
  declared?: string[];
  /** The variables and headers that the user set, and not the source. */
  chosen?: string[];
  /** Variables to pass on from the agent's environment, unless the entry already sets them. */
  wants?: { variable: string; required: boolean }[];
  keepsTimeout?: boolean;
  /** No arguments were given, so an entry keeps the user's. */
  keepsArguments?: boolean;
  /** The part of its tool filter that the user set for every agent. */
  forAll?: ToolFilter;
}

export function incomingFrom(source: Source, request: RegisterRequest, host: Host): Incoming {
  const { timeoutMs = source.spec.timeoutMs, startupTimeoutMs = source.spec.startupTimeoutMs } =
    request;
  const { lazy = source.spec.lazy, log = source.spec.log } = request;
  const spec: ServerSpec = { ...source.spec, timeoutMs, startupTimeoutMs, lazy, log };
  const declared = declaredSecrets(source.variables);
  // Several agents hand a server only what its entry names.
  const wants = Object.entries(source.variables ?? {}).flatMap(([variable, about]) => {
    const required = Boolean(about.required) && about.default === undefined;
    const isWanted =
      variable !== TIMEOUT_VARIABLE && (required || (about.secret && host.env[variable]));
    return isWanted ? [{ variable, required }] : [];
  });
  const keepsArguments = request.command === undefined;
  return {
    ...source,
    spec,
    secrets: secretsOf(spec, declared),
    declared,
    chosen: Object.keys({ ...request.env, ...request.headers }),
    wants,
    keepsArguments,
    keepsTimeout: request.keepsTimeout,
    plain: request.plain,
  };
}
