import { existsSync } from 'node:fs';
import { usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { checkName } from '../core/names.ts';
import type { ServerSpec, StdioTransport } from '../core/server.ts';
import { parseValue, showValue, type Value } from '../core/values.ts';
import { absolute, relativePathIn, withLastingPaths } from './lasting-paths.ts';
import { programOf } from './program.ts';
import type { Source, SourceRequest } from './types.ts';

/** Words that commands take, and that projects also call their folders. */
const SUBCOMMAND = /^(serve|server|run|start|stdio|mcp|dev|exec)$/;

export function transportOf(url: string): 'http' | 'sse' {
  return /^[^?#]*\/sse\/?([?#]|$)/.test(url) ? 'sse' : 'http';
}

export function commandSpec([command = '', ...args]: readonly Value[]): StdioTransport<Value> {
  return { transport: 'stdio', command, args, env: {} };
}

/** A header's name has no case, so one given twice would be sent twice. */
function withHeaders(
  own: Record<string, Value>,
  given: Record<string, Value>,
): Record<string, Value> {
  const replaced = Object.keys(given).map((name) => name.toLowerCase());
  const kept = Object.entries(own).filter(([name]) => !replaced.includes(name.toLowerCase()));
  return { ...Object.fromEntries(kept), ...given };
}

/** Sets the request's variables, headers and further arguments over the source's own. */
export function withRequest(spec: ServerSpec, request: SourceRequest): ServerSpec {
  const { env, headers = {}, command = [] } = request;
  refuseUnused(spec, request);
  if (spec.transport !== 'stdio') return { ...spec, headers: withHeaders(spec.headers, headers) };
  const args = [...spec.args, ...command.map((word) => parseValue(word))];
  return { ...spec, args, env: { ...spec.env, ...env } };
}

/** A server that runs from wherever it is, so there is nothing to build or copy. */
export function serverAsItIs(
  derivedName: string,
  own: ServerSpec,
  request: SourceRequest,
  host: Host,
  notes: string[] = [],
): Source {
  const spec = withRequest(own, request);
  const portable = request.scope === 'project' || spec.transport !== 'stdio';
  if (!portable) refuseBareName(spec, host);
  return {
    kind: 'snippet',
    ownArgs: own.transport === 'stdio' ? own.args.length : 0,
    name: checkName(request.name ?? derivedName),
    spec: portable ? spec : withLastingPaths(spec, host),
    notes: request.scope === 'project' ? [...notes, ...portabilityNotes(spec, host)] : notes,
  };
}

/** `why` says that a source has nowhere to run from but its deployed copy. */
export function refuseUnlessDeployed(why: string, request: SourceRequest): void {
  if (request.scope !== 'project' && !request.link && !request.dev) return;
  throw usageError('usage', why, 'Register it in user or local scope, without --link.');
}

/** It would be tried here, where that file is, and then fail wherever an agent starts it. */
function refuseBareName({ command, args, cwd }: StdioTransport<Value>, host: Host): void {
  const { kind, via, rest } = programOf([command, ...args].map(showValue));
  if (cwd || kind === 'image' || /^(docker|podman|ssh|wsl|kubectl|uv)$/.test(via)) return;
  const word = rest.find(
    (it) => /^\w[\w-]*$/.test(it) && !SUBCOMMAND.test(it) && existsSync(absolute(it, host)),
  );
  if (!word) return;
  throw usageError(
    'ambiguous-argument',
    `The argument ${word} may mean ${absolute(word, host)}, which an agent in another folder would not find.`,
    `Write ./${word} if it does. If it is only a word, run this from another folder.`,
  );
}

function portabilityNotes(spec: ServerSpec, host: Host): string[] {
  if (spec.transport !== 'stdio') return [];
  const words = [spec.command, ...spec.args].map(showValue);
  const personal = words.find((word) => word.startsWith(host.home) || word.startsWith(host.cwd));
  const relative = words.map((word) => relativePathIn(word, host)).find(Boolean);
  const instead = 'Register a folder or script as SOURCE to get an entry that works anywhere.';
  if (personal) return [`${personal} will not be at that path in a teammate's clone. ${instead}`];
  return relative ? [`An agent started in a subfolder will not find ${relative}. ${instead}`] : [];
}

/** A flag that this server cannot use would otherwise be dropped in silence. */
function refuseUnused({ transport }: ServerSpec, request: SourceRequest): void {
  const some = (given: object | undefined): boolean => Object.keys(given ?? {}).length > 0;
  if (request.dev) {
    const message = 'Only a generated stdio project runs its development loop inside an agent.';
    const hint =
      'Leave --dev out. For an HTTP project, run npm run dev. ' +
      'For a Python project from 0.1.0, first run create-mcp-server upgrade.';
    throw usageError('usage', message, hint);
  }
  if (transport === 'stdio' && (some(request.headers) || request.transport)) {
    const message = '--header and --transport are for a URL, and this server is a program.';
    throw usageError('usage', message, 'Give a program its settings with --env KEY=VALUE.');
  }
  if (transport !== 'stdio' && (some(request.env) || some(request.command))) {
    const message = '--env and arguments are for a program, and this server is a URL.';
    throw usageError(
      'usage',
      message,
      `Use a header, such as -H 'Authorization: Bearer \${TOKEN}'.`,
    );
  }
}
