import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import type { Value } from '../core/values.ts';
import { type Deployable, deploy, otherProjectAt } from '../releases/deploy.ts';
import { removeTree } from '../releases/files.ts';
import { deploymentFolder } from '../releases/store.ts';
import { serverAsItIs } from './server.ts';
import type { Provisioned, SourcedServer, SourceRequest } from './types.ts';

/** `spec` names the deployed folder; verification gets the same with the staged one. */
export function deployed(
  name: string,
  spec: ServerSpec,
  found: Deployable,
  request: SourceRequest,
  host: Host,
  notes: string[] = [],
): SourcedServer {
  const server = { ...found, sourceId: request.sourceId ?? found.sourceId };
  const folder = deploymentFolder(host, name);
  const provision: SourcedServer['provision'] = (
    context,
    { verify, ...options } = {},
  ): Promise<Provisioned> =>
    deploy(name, server, context, {
      ...options,
      verify: async (stage): Promise<unknown> =>
        verify?.((it) => relocated(it, folder, stage)).catch((error) => {
          throw withAdvice(error, server.advice);
        }),
    });
  const described = serverAsItIs(name, spec, request, host, notes);
  if (request.trial) {
    return {
      ...described,
      provision: (context, options) => forAMoment(context, (apart) => provision(apart, options)),
    };
  }
  const replaces = otherProjectAt(host, name, server);
  return { ...described, provision, deployment: { folder, source: server.source, replaces } };
}

/** What is only to be tried is deployed to a folder that goes afterwards. */
async function forAMoment(
  context: Context,
  work: (context: Context) => Promise<unknown>,
): Promise<Provisioned> {
  const temporary = mkdtempSync(join(tmpdir(), 'mcp-trial-'));
  const env = { ...context.host.env, CLAUDE_CONFIG_DIR: temporary };
  try {
    await work({ ...context, host: { ...context.host, env } });
    return { notes: [] };
  } finally {
    removeTree(temporary);
  }
}

function withAdvice(error: unknown, advice: string | undefined): unknown {
  if (!advice || !(error instanceof CodedError) || error.code !== 'start-failed') return error;
  return new CodedError(error.code, error.message, {
    hint: `${error.hint} ${advice}`,
    cause: error,
  });
}

function relocated(spec: ServerSpec, from: string, to: string): ServerSpec {
  if (spec.transport !== 'stdio') return spec;
  const moveText = (text: string): string =>
    text.split(from).reduce((done, rest) => done + (/^[\w-]/.test(rest) ? from : to) + rest);
  const move = (value: Value): Value =>
    typeof value === 'string'
      ? moveText(value)
      : value.map((part) => (typeof part === 'string' ? moveText(part) : part));
  const env = Object.fromEntries(
    Object.entries(spec.env).map(([key, value]) => [key, move(value)]),
  );
  return { ...spec, command: move(spec.command), args: spec.args.map(move), env };
}
