import { projectRoot } from '../agents/project-root.ts';
import { findAgent } from '../agents/registry.ts';
import { CodedError, expected } from '../core/errors.ts';
import { type Group, groupBy } from '../core/group-by.ts';
import type { Context } from '../core/host.ts';
import { SCOPES } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import { isExact, packageId } from '../releases/packages/names.ts';
import type { Package } from '../releases/types.ts';
import { packageSource } from '../sources/packages.ts';
import { Journal } from '../state/journal.ts';
import { isTrusted, untrusted } from '../state/trust.ts';
import { commit, preview } from './commit.ts';
import { inParallel, MOST_INSTALLS } from './in-parallel.ts';
import {
  entriesNamed,
  type Inventory,
  notSelected,
  readInventory,
  unreadableFiles,
} from './inventory.ts';
import { succeedingRunner } from './leave-runner.ts';
import { firstRefusal, type Plan, withSkips } from './plan.ts';
import { planRegister } from './plan-register.ts';
import { prepare } from './prepare.ts';
import { isChange, mergeReports, RESTART_NOTE, type RegisterReport } from './report.ts';
import type { PinRequest } from './requests.ts';
import { INSTALLED, projectCopyOf, type RunnerEntry, runnerEntries } from './runner-entries.ts';
import { type Session, withSession } from './session.ts';
import { discardStage } from './stage.ts';
import type { VerifiedPlan } from './verify.ts';

/** The entries of one name in one scope, which become one package. */
interface Server {
  name: string;
  entries: Group<RunnerEntry>;
}

/** Turns entries that run npx or uvx into installed packages or, in a project's files, exact versions. */
export function pinServers(request: PinRequest, context: Context): Promise<RegisterReport> {
  const { names = [], dryRun = false } = request;
  const from = request.from === INSTALLED ? INSTALLED : request.from && findAgent(request.from).id;
  const command = `pin ${listOf(names)}`.trim();
  return withSession(command, request, context, async (session) => {
    const inventory = await readInventory(request, session.host, session);
    const { servers, notes } = await chosenServers(request, inventory, session);
    const journal = new Journal(command, session.host);
    const reports: RegisterReport[] = [];
    // A project's local entry may come to share the user's installation, so scopes take turns.
    for (const scope of SCOPES) {
      const some = servers.filter(({ entries }) => entries[0].location.scope === scope);
      const plans: Plan[] = [];
      try {
        const options = { verb: 'Pinning', most: MOST_INSTALLS };
        const ready = await inParallel(some, options, context, (server, shared) =>
          makeReady(server, { ...request, from }, { ...session, context: shared }, plans).catch(
            (cause) => refused(server, expected(cause)),
          ),
        );
        for (const { plan, release, servers } of ready) {
          const report = await (dryRun
            ? preview(plan, session)
            : commit(plan, session, release, journal));
          reports.push({ ...report, servers });
        }
      } finally {
        for (const plan of dryRun ? [] : plans) await discardStage(plan, session.host);
      }
    }
    const isNew = !dryRun && reports.some(({ results }) => results.some(isChange));
    const whole = mergeReports(reports, dryRun, isNew ? [...notes, RESTART_NOTE] : notes);
    return { ...whole, servers: reports.flatMap((report) => report.servers) };
  });
}

async function chosenServers(
  { names = [], scope, trust }: PinRequest,
  inventory: Inventory,
  { host, installations }: Session,
): Promise<{ servers: Server[]; notes: string[] }> {
  const unknown = names.find((name) => entriesNamed(name, inventory).length === 0);
  if (unknown !== undefined) throw await notSelected(unknown, inventory, host);
  const wanted = runnerEntries(inventory.entries).filter(
    ({ name, location, line }) =>
      (names.length === 0 || names.includes(name)) &&
      // What `setup` wrote follows the project's list.
      (location.scope === 'project'
        ? !isExact(line.package)
        : !installations.entryAt(location, name)?.setup),
  );
  const notes = [
    ...names
      .filter((name) => !wanted.some((entry) => entry.name === name))
      .map((name) => `${name} has no entry that leaves its version to npx or uvx.`),
    ...unreadableFiles(inventory).map(({ error }) => error.message),
  ];
  const servers = groupBy(wanted, ({ name, location }) => `${location.scope} ${name}`).flatMap(
    (entries): Server[] => {
      const [{ name }] = entries;
      // What the user did not ask for by name is passed over where it cannot or need not be pinned.
      const isForeign =
        !scope && !trust && entries.some((it) => !isTrusted(it, installations, host));
      const reason = entries.every(({ state }) => state !== 'on')
        ? `${name} is disabled. To pin it, name it.`
        : isForeign
          ? `${name} is the project's. To give it an exact version: mcp-install pin --scope project`
          : obstacleTo(entries)?.message;
      if (names.length > 0 || !reason) return [{ name, entries }];
      notes.push(reason);
      return [];
    },
  );
  return { servers, notes };
}

function obstacleTo(entries: Group<RunnerEntry>): CodedError | undefined {
  const [{ name }] = entries;
  const refusal = (why: string, hint: string): CodedError =>
    new CodedError('not-pinnable', `${name} is left as it is: ${why}.`, { hint });
  const { line } = entries.find((it) => it.line.obstacle) ?? {};
  if (line) {
    const hint = `Take that out, or write an exact version after ${line.package.name} yourself.`;
    return refusal(`pin cannot keep the ${line.obstacle} that it gives ${line.runner}`, hint);
  }
  const [own] = entries.flatMap((it) => projectCopyOf(it) ?? []);
  if (own) return refusal(`npx starts it from ${own}`, "That project's lock file has its version.");
  const packages = new Set(entries.map(({ line }) => programName(line.package)));
  if (packages.size > 1) {
    const hint = 'Give each a name of its own, or choose some agents with --agent.';
    return refusal(`the name stands for ${[...packages].join(' and for ')}`, hint);
  }
  return undefined;
}

/** Given no command, a runner starts the one that has the package's name. */
function programName(found: Package): string {
  const { name, bin } = found;
  const isUsual = !bin || bin === name.replace(/^@.*\/|\[.*/g, '');
  return isUsual ? packageId(found) : `the command ${bin} of ${packageId(found)}`;
}

/** Plans one server and, unless this is a dry run, installs and verifies it. Its plan joins `plans`. */
async function makeReady(
  { name, entries }: Server,
  { from, trust, verify, dryRun }: PinRequest,
  session: Session,
  plans: Plan[],
): Promise<VerifiedPlan> {
  const { context, host, installations } = session;
  const [first] = entries;
  const { scope } = first.location;
  const foreign = entries.find((it) => !trust && !isTrusted(it, installations, host));
  const refusal = obstacleTo(entries) ?? (foreign && untrusted(foreign));
  if (refusal) throw refusal;

  const request = {
    ...{ name, scope, installations, verify, trust, dryRun, keepsTimeout: true },
    agents: [...new Set(entries.map(({ location }) => location.agent.id))],
    projectRoot: scope === 'user' ? undefined : projectRoot(host),
  };
  const { version, ...wanted } = first.line.package;
  const newest = await packageSource(wanted, request, context);
  const source = await succeedingRunner(newest, request, { from }, session);
  const plan = allOrNone(await planRegister([source], request, session));
  if (dryRun) return { plan, servers: [{ name }] };

  plans.push(plan);
  const proven = await prepare(plan, [source], request, session);
  return { ...proven, plan: allOrNone(proven.plan) };
}

function faultOf(plan: Plan): CodedError | undefined {
  const taken = plan.steps.find(({ conflict }) => conflict)?.conflict?.error;
  const hint = 'Register the package under another name, and remove this one.';
  if (taken) return new CodedError(taken.code, taken.message, { hint });
  return firstRefusal(plan);
}

/** Agents that share data move together, and pinning never takes a name from another server. */
function allOrNone(plan: Plan): Plan {
  const fault = faultOf(plan);
  return fault ? withSkips(plan, () => fault) : plan;
}

function refused({ name, entries }: Server, reason: CodedError): VerifiedPlan {
  const steps = entries.map(({ location: { agent, scope, file } }) => ({
    result: { name, agent: agent.id, scope, file: file.path, action: 'skipped' as const, reason },
  }));
  return { plan: { command: 'pin', steps, notes: [], isStrict: true }, servers: [{ name }] };
}
