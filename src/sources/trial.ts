import { dirname, join } from 'node:path';
import { CodedError, expected } from '../core/errors.ts';
import type { Context, Environment, Host } from '../core/host.ts';
import { mapValues } from '../core/objects.ts';
import type { ServerSpec } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import type { Value } from '../core/values.ts';
import { ENVIRONMENT_LINK, spellingsOf } from '../releases/layout.ts';
import { checkAddons } from '../releases/node/addons.ts';
import { STAGE_VARIABLE } from '../releases/python/start-hook.ts';
import type { Staged } from '../releases/stage.ts';
import { removeTree } from '../system/files.ts';
import type { Consent, Source, Trial } from './types.ts';

/** Builds a source and, if it is to be deployed, stages its release. */
export async function stageSource(
  { build, deployment, consent }: Source,
  context: Context,
): Promise<Staged | undefined> {
  if (consent) await requireConsent(consent, context);
  if (build) await (await import('../releases/build.ts')).runBuild(build, context);
  return deployment && (await import('../releases/stage.ts')).stageRelease(deployment, context);
}

async function requireConsent({ question, flag }: Consent, { confirm }: Context): Promise<void> {
  if (await confirm?.(question)) return;
  throw new CodedError('unconfirmed', confirm ? 'Nothing was built or run.' : question, {
    hint: `If you trust its code, run the command again with ${flag}.`,
  });
}

/** `env` is for a server that has to be started first. */
export async function startTrial(
  { http, deployment, spec }: Source,
  staged: Staged | undefined,
  context: Context,
  env: Environment = {},
): Promise<Trial> {
  if (http) return (await import('./http-trial.ts')).startHttpTrial(http, context, env);
  if (!staged) return { adapt: (spec) => spec, stop(): void {} };
  const command = spec.transport === 'stdio' ? spec.command : undefined;
  if (typeof command === 'string' && /(^|[\\/])node(\.exe)?$/.test(command)) {
    await checkAddons(staged.collected.contents, command, context);
  }
  const { makeTrialCopy } = await import('../releases/trial.ts');
  const copy = await makeTrialCopy(staged, context.signal);
  const omitted = `It was tried without your ${listOf(copy.omitted)}: only 64 MB are copied for that.`;
  return {
    adapt: (spec) => relocated(spec, staged, copy.folder, context.host),
    advice: [deployment?.recipe.advice, copy.omitted.length > 0 && omitted]
      .filter(Boolean)
      .join(' '),
    copy,
    stop(): void {},
  };
}

/** Tries a source that is not being registered. Whatever was staged for it goes afterwards. */
export async function withTrial<T>(
  source: Source,
  context: Context,
  work: (trial: Trial) => Promise<T>,
): Promise<T> {
  let trial: Trial | undefined;
  try {
    trial = await startTrial(source, await stageSource(source, context), context);
    return await work(trial).catch((error) => {
      throw withAdvice(expected(error), trial?.advice);
    });
  } finally {
    trial?.stop();
    if (source.deployment) removeTree(dirname(source.deployment.folder));
  }
}

export function withAdvice(error: CodedError, ...advice: (string | undefined)[]): CodedError {
  const { code, message, kind } = error;
  const hint = [error.hint, ...advice].filter(Boolean).join(' ');
  return hint === error.hint ? error : new CodedError(code, message, { hint, kind, cause: error });
}

function relocated(
  spec: ServerSpec,
  { store, release }: Staged,
  to: string,
  host: Host,
): ServerSpec {
  if (spec.transport !== 'stdio') return spec;
  const spellings = spellingsOf(store.live, host);
  const replacing = (text: string, from: string): string =>
    text.split(from).reduce((done, rest) => done + (/^[\w-]/.test(rest) ? from : to) + rest);
  const moveText = (text: string): string => spellings.reduce(replacing, text);
  const move = (value: Value): Value =>
    typeof value === 'string'
      ? moveText(value)
      : value.map((part) => (typeof part === 'string' ? moveText(part) : part));
  const env = mapValues(spec.env, move);
  // Wherever the live data is, a trial must not reach it.
  if (env.MCP_DATA_DIR === spec.env.MCP_DATA_DIR) env.MCP_DATA_DIR = join(to, 'data');
  if (ENVIRONMENT_LINK in release.files) env[STAGE_VARIABLE] = to;
  const cwd = spec.cwd && moveText(spec.cwd);
  return { ...spec, command: move(spec.command), args: spec.args.map(move), env, cwd };
}
