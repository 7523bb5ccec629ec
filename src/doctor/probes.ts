import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import pLimit from 'p-limit';
import { type Group, groupBy } from '../core/group-by.ts';
import type { Context, Host } from '../core/host.ts';
import { type Launch, type ServerSpec, TIMEOUT_VARIABLE } from '../core/server.ts';
import { type Verification, verifyServer } from '../probe/verify.ts';
import { createRedactor } from '../secrets/redactor.ts';
import { findProgram } from '../system/programs.ts';

/** Most of a probe is waiting, so this is well above the number of cores. */
const AT_ONCE = 25;
const MOST_NAMED = 3;

export interface Candidate {
  name: string;
  spec: ServerSpec;
  launch: Launch;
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
    const ways = groupBy(server, ({ launch }) => surroundingsOf(launch));
    const verdicts = await judge(
      ways.map(([{ launch }]) => launch),
      context.host,
      (launch) =>
        verifyServer(launch, context, {
          timeoutMs: timeoutMs ?? spec.startupTimeoutMs,
          redactor: createRedactor(spec, { env: context.host.env }),
        }),
    );
    for (const way of ways) {
      for (const candidate of way) results.set(candidate, verdicts.get(way[0].launch));
    }
    waiting.delete(server);
    showProgress();
  }

  if (context.signal) setMaxListeners(0, context.signal);
  showProgress();
  const limit = pLimit(AT_ONCE);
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
    own.sort().map((name) => [name, env[name]]),
    spec.cwd || args.some(isHere) ? cwd : undefined,
  ]);
}

function surroundingsOf(launch: Launch): string {
  if (launch.transport !== 'stdio') return '';
  return JSON.stringify([launch.cwd, { ...launch.env, [TIMEOUT_VARIABLE]: undefined }]);
}

/**
 * Tries the ways in which agents start one server, as few of them as will do. What works with the
 * fewest variables and away from the working folder works in all of them; what fails with the
 * most variables, in that folder, fails in all.
 */
async function judge(
  launches: Launch[],
  host: Host,
  verify: (launch: Launch) => Promise<Verification>,
): Promise<Map<Launch, Verification>> {
  const isAway = (launch: Launch): boolean => 'cwd' in launch && launch.cwd !== host.cwd;
  const comfort = (launch: Launch): number =>
    'env' in launch ? Object.keys(launch.env).length - Number(isAway(launch)) / 2 : 0;
  const ways = launches.toSorted((one, other) => comfort(one) - comfort(other));
  const [barest, richest] = [ways[0], ways.at(-1)] as [Launch, Launch];
  const away = isAway(barest) ? undefined : ways.find(isAway);
  const harshest = away && 'cwd' in away ? { ...barest, cwd: away.cwd } : barest;

  const verdicts = new Map<Launch, Verification>();
  const verdictOn = async (way: Launch): Promise<Verification> => {
    const verdict = verdicts.get(way) ?? (await verify(way));
    verdicts.set(way, verdict);
    return verdict;
  };
  let shared: Verification | undefined = await verdictOn(harshest);
  if (shared.status === 'failed') {
    const best = await verdictOn(richest);
    shared = best.status === 'failed' && !isAway(richest) ? best : undefined;
  }
  for (const way of ways) verdicts.set(way, verdicts.get(way) ?? shared ?? (await verdictOn(way)));
  return verdicts;
}
