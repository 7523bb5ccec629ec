import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import pLimit from 'p-limit';
import { type Group, groupBy } from '../core/group-by.ts';
import type { Context, Host } from '../core/host.ts';
import { type Launch, type ServerSpec, TIMEOUT_VARIABLE } from '../core/server.ts';
import { defaultWait } from '../probe/run-session.ts';
import { type Verification, verifyServer } from '../probe/verify.ts';
import { createRedactor } from '../secrets/redactor.ts';
import { findProgram } from '../system/programs.ts';

/** Most of a probe is waiting, so this is well above the number of cores. */
const CONCURRENCY = 25;
const MOST_NAMED = 3;

export interface Candidate {
  name: string;
  spec: ServerSpec;
  launch: Launch;
  /** The start-up limit that the user set for it. */
  limitMs?: number;
}

/** Probes each distinct server once, several at a time. */
export async function probeAll<One extends Candidate>(
  candidates: One[],
  context: Context,
  timeoutMs?: number,
): Promise<Map<One, Verification | undefined>> {
  const servers = groupBy(candidates, (candidate) => identityOf(candidate, context.host));
  const results = new Map<One, Verification | undefined>();
  const waiting = new Set(servers);
  const showProgress = (): void => {
    const names = new Set([...waiting].slice(0, MOST_NAMED).map(([first]) => first.name));
    const rest = waiting.size > MOST_NAMED ? ', …' : '';
    const done = `${servers.length - waiting.size} of ${servers.length} probed`;
    if (waiting.size > 0)
      context.onProgress?.(`${done}, waiting for ${[...names].join(', ')}${rest}`);
  };

  async function probeServer(server: Group<One>): Promise<void> {
    const [{ spec }] = server;
    // Waiting past a short limit tells a slow server from a dead one.
    const longestMs = Math.max(...server.map(({ limitMs = 0 }) => limitMs));
    const variants = groupBy(server, ({ launch }) => variantOf(launch));
    const byLaunch = await verifyVariants(
      variants.map(([{ launch }]) => launch),
      context.host,
      (launch) =>
        verifyServer(launch, context, {
          timeoutMs: timeoutMs ?? Math.max(longestMs, defaultWait(launch)),
          redactor: createRedactor(spec, { env: context.host.env }),
        }),
    );
    for (const variant of variants) {
      for (const candidate of variant) results.set(candidate, byLaunch.get(variant[0].launch));
    }
    waiting.delete(server);
    showProgress();
  }

  if (context.signal) setMaxListeners(0, context.signal);
  showProgress();
  const limit = pLimit(CONCURRENCY);
  // Even when cancelled, every probe must have ended its server before we return.
  const outcomes = await Promise.allSettled(servers.map((server) => limit(probeServer, server)));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  return results;
}

/** Equal for entries that run one program on the same files with the same settings of their own. */
function identityOf({ spec, launch }: Candidate, host: Host): string {
  if (launch.transport !== 'stdio' || spec.transport !== 'stdio') return JSON.stringify(launch);
  const { command, args, env, cwd = host.cwd } = launch;
  const own = Object.keys(spec.env).filter((name) => name !== TIMEOUT_VARIABLE);
  const isHere = (arg: string): boolean =>
    !isAbsolute(arg) && [cwd, host.cwd].some((folder) => existsSync(resolve(folder, arg)));
  return JSON.stringify([
    findProgram(command, { ...host, env, cwd }) ?? [command],
    args,
    launch.envFile,
    own.sort().map((name) => [name, env[name]]),
    spec.cwd || args.some(isHere) ? cwd : undefined,
  ]);
}

/** What differs between the agents that start one server. */
function variantOf(launch: Launch): string {
  if (launch.transport !== 'stdio') return '';
  return JSON.stringify([launch.cwd, { ...launch.env, [TIMEOUT_VARIABLE]: undefined }]);
}

/**
 * Agents start one server with different variables and folders: this tries as few as it can.
 * What works with the fewest variables and outside the working folder works in all; what fails
 * with the most variables, in that folder, fails in all.
 */
async function verifyVariants(
  launches: Launch[],
  host: Host,
  verify: (launch: Launch) => Promise<Verification>,
): Promise<Map<Launch, Verification>> {
  const startsElsewhere = (launch: Launch): boolean => 'cwd' in launch && launch.cwd !== host.cwd;
  const rank = (launch: Launch): number =>
    'env' in launch ? Object.keys(launch.env).length - Number(startsElsewhere(launch)) / 2 : 0;
  const variants = launches.toSorted((one, other) => rank(one) - rank(other));
  const [fewest, most] = [variants[0], variants.at(-1)] as [Launch, Launch];
  const elsewhere = startsElsewhere(fewest) ? undefined : variants.find(startsElsewhere);
  const strictest = elsewhere && 'cwd' in elsewhere ? { ...fewest, cwd: elsewhere.cwd } : fewest;

  const results = new Map<Launch, Verification>();
  const resultFor = async (variant: Launch): Promise<Verification> => {
    const result = results.get(variant) ?? (await verify(variant));
    results.set(variant, result);
    return result;
  };
  let shared: Verification | undefined = await resultFor(strictest);
  if (shared.status === 'failed') {
    const best = await resultFor(most);
    shared = best.status === 'failed' && !startsElsewhere(most) ? best : undefined;
  }
  for (const variant of variants)
    results.set(variant, results.get(variant) ?? shared ?? (await resultFor(variant)));
  return results;
}
