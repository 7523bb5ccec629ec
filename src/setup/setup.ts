import { CodedError, expected, usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import { secretKeysIn, type Value } from '../core/values.ts';
import { unpinnedFindings } from '../doctor/unpinned.ts';
import { execute, rehearse } from '../install/commit.ts';
import { withSecretsChecked } from '../install/credentials.ts';
import { isSameServer, startWords } from '../install/identity.ts';
import { isChange, RESTART_NOTE } from '../install/report.ts';
import { namedAgents } from '../install/selection.ts';
import { type Session, withSession } from '../install/session.ts';
import { runnerLineOf } from '../sources/runner-line.ts';
import { stateEdit } from '../state/installations.ts';
import { secretStore } from '../state/secrets.ts';
import { isTrusted, trustEdit } from '../state/trust.ts';
import type { SetupAnswers, StateEdit } from '../state/types.ts';
import { watchCheckout } from './by-products.ts';
import { followVersion } from './cached-data.ts';
import { askForTrust, describe } from './consent.ts';
import { buildOwnCode } from './own-code.ts';
import { incoming, planEntries } from './plan-entries.ts';
import { emptyList, readTeamList, type TeamServer, teamRoot } from './team-list.ts';
import { trustNotes, tryServers } from './try-servers.ts';
import type { SetupReport, SetupRequest } from './types.ts';
import {
  type Answers,
  askMissing,
  knownAnswers,
  missingVariables,
  variablesOf,
} from './variables.ts';

/** Makes the servers of a project's `.mcp.json` work in this user's agents, in this project alone. */
export function setUpProject(request: SetupRequest, given: Context): Promise<SetupReport> {
  const named = namedAgents({ agents: request.agents });
  const host = { ...given.host, cwd: teamRoot(given.host) };
  return withSession('setup', request, { ...given, host }, async (session) => {
    const { context } = session;
    const { dryRun, env = {} } = request;
    const list = await readTeamList(session);
    const { servers } = list;
    refuseUnused(Object.keys(env), servers);
    await withSecretsChecked([], { env }, host);
    const answers = new Map(
      servers.map((it) => [it, knownAnswers(it, earlierAnswers(it, session), env)]),
    );
    const earlier = new Map(servers.map((it) => [it, recordOf(it, session)?.start]));
    const unseen = servers.filter((it) => !isTrusted(it, session.installations, host));
    const refusal = request.trust ? undefined : await askForTrust(unseen, dryRun, session);
    if (refusal && !dryRun) throw refusal;

    const typed = new Map<string, string>();
    for (const [server, known] of dryRun ? [] : answers) {
      answers.set(server, await askMissing(server, known, typed, context));
    }
    // Git is told nothing of a file that would refuse its entries.
    const plan = await rehearse(await planEntries(list, answers, named, session), session);
    if (servers.length === 0 && plan.steps.length === 0) throw emptyList(list, host);
    const remembering = [...answers].map(([server, own]) => ({
      result: {
        name: server.name,
        agent: 'claude-code',
        scope: 'project',
        action: 'unchanged',
      } as const,
      quiet: true,
      state: [trustEdit(server), answersEdit(server, own)],
    }));

    const tidy = dryRun ? undefined : await watchCheckout(context);
    const unbuilt = dryRun ? new Map() : await buildAll(servers, context);
    const report = await execute({ ...plan, steps: [...plan.steps, ...remembering] }, session);
    const built =
      dryRun || request.verify === false ? [] : servers.filter((it) => !unbuilt.has(it));
    const tried = await tryServers(built, session);
    const carried: string[] = [];
    for (const [server, start] of dryRun ? [] : earlier) {
      if (start) carried.push(...(await followVersion(server, start, context)));
    }
    const outcomes = [...answers].map(([server, own]) => ({
      name: server.name,
      runs: describe(server, host.cwd),
      isNew: unseen.includes(server),
      missing: missingVariables(server, own, host),
      problem: unbuilt.get(server),
      ...tried.get(server),
    }));
    const notes = [
      ...report.notes,
      ...carried,
      ...((await tidy?.()) ?? []),
      ...unpinnedNotes(servers),
      ...(await trustNotes(report.results, host)),
      ...(!dryRun && report.results.some(isChange) ? [RESTART_NOTE] : []),
    ];
    // A remote server that is down, or not started yet, is no fault of this machine's.
    const broken = outcomes.filter(
      (it, at) => it.problem && servers[at]?.spec.transport === 'stdio',
    );
    const failure = refusal ?? report.failure ?? notWorking(broken.map(({ name }) => name));
    return { ...report, notes, root: host.cwd, servers: outcomes, ...(failure && { failure }) };
  });
}

function refuseUnused(given: string[], servers: TeamServer[]): void {
  const used = [...new Set(servers.flatMap(variablesOf))];
  const stray = given.find((variable) => !used.includes(variable));
  if (stray === undefined) return;
  const hint = used.length > 0 ? `They refer to ${listOf(used, 20)}.` : 'Leave --env out.';
  throw usageError('bad-env', `None of the project's servers refers to ${stray}.`, hint);
}

function answersEdit({ location, name, copy }: TeamServer, answers: Answers): StateEdit {
  const { spec } = copy;
  const value = {
    start: startWords(spec, Infinity),
    isRemote: spec.transport !== 'stdio',
    answers,
  };
  const isNeeded = Object.keys(answers).length > 0 || runnerLineOf(spec);
  return stateEdit(location, name, 'setup', isNeeded ? value : undefined);
}

function recordOf(server: TeamServer, { installations }: Session): SetupAnswers | undefined {
  return installations.valueAt(answersEdit(server, {})) as SetupAnswers | undefined;
}

/** An answer is for one server, and does not pass to another that takes its name. */
function earlierAnswers(server: TeamServer, session: Session): Answers {
  const { host } = session;
  const record = recordOf(server, session);
  if (!record) return {};
  const { spec } = server.copy;
  const bare = (isRemote: boolean, [first = '', ...args]: string[]): ServerSpec =>
    isRemote
      ? { transport: 'http', url: first, headers: {} }
      : { transport: 'stdio', command: first, args, env: {} };
  const old = { location: server.location, spec: bare(record.isRemote, record.start) };
  const next = incoming(server, bare(spec.transport !== 'stdio', startWords(spec, Infinity)));
  if (!isSameServer(old, next, host)) return {};
  const store = secretStore(host);
  const isThere = (value: Value): boolean => secretKeysIn([value]).every((key) => store.has(key));
  return Object.fromEntries(Object.entries(record.answers).filter(([, value]) => isThere(value)));
}

/** Servers that share a folder share its build, and one that fails stops no other. */
async function buildAll(
  servers: TeamServer[],
  context: Context,
): Promise<Map<TeamServer, CodedError>> {
  const done = new Map<string, CodedError | undefined>();
  const failures = new Map<TeamServer, CodedError>();
  for (const server of servers) {
    const { code } = server;
    if (!code) continue;
    const key = code.needs === 'build' ? code.folder : code.file;
    if (!done.has(key))
      done.set(key, await buildOwnCode(code, context).then(() => undefined, expected));
    const failure = done.get(key);
    if (failure) failures.set(server, failure);
  }
  return failures;
}

function unpinnedNotes(servers: TeamServer[]): string[] {
  const names = servers.filter((it) => unpinnedFindings(it).length > 0).map(({ name }) => name);
  const note = `The list names no exact version of ${listOf(names)}, so each start needs the network. To change that for the team: mcp-install pin --scope project`;
  return names.length > 0 ? [note] : [];
}

function notWorking(names: string[]): CodedError | undefined {
  if (names.length === 0) return undefined;
  const message = `${listOf(names)} ${names.length === 1 ? 'does' : 'do'} not start on this machine.`;
  return new CodedError('not-working', message, {
    hint: 'The rest is set up. Fix the cause shown above, then run mcp-install setup again.',
  });
}
