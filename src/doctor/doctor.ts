import { launchOf } from '../agents/launch.ts';
import { entryProblems, fileProblem } from '../agents/problems.ts';
import { groupBy } from '../core/group-by.ts';
import type { Context, Host } from '../core/host.ts';
import { execute } from '../install/commit.ts';
import {
  entriesNamed,
  type Inventory,
  notRegistered,
  placementOf,
  readInventory,
} from '../install/inventory.ts';
import type { Placement, Report } from '../install/report.ts';
import type { Selection } from '../install/requests.ts';
import { withSession } from '../install/session.ts';
import { type Finding, isError, redactFinding } from '../probe/findings.ts';
import { deploymentOf } from '../releases/layout.ts';
import { createRedactor } from '../secrets/redactor.ts';
import type { Installations } from '../state/installations.ts';
import { permitted } from './consent.ts';
import { type CheckedEntry, fileFindings, findingsOf, type Status } from './entry-findings.ts';
import { planFixes } from './fix.ts';
import { misplacedServers } from './misplaced.ts';
import { deploymentFindings } from './paths.ts';
import { probeAll } from './probes.ts';

export interface DoctorRequest extends Selection {
  /** Default: every server. */
  name?: string;
  fix?: boolean;
  /** Writes and starts nothing. */
  dryRun?: boolean;
  /** The user agrees to start or contact the entries of project files. */
  trust?: boolean;
  timeoutMs?: number;
}

/** A server, in all the places where it has the same status and tools. */
export interface Health {
  name: string;
  status: Status;
  places: Placement[];
  tools: string[];
  startupMs?: number;
}

export interface Diagnosis extends Finding {
  /** Absent for a finding about a whole file. */
  server?: string;
  places: Placement[];
  /** `fix` corrects it. */
  fixable: boolean;
}

export interface DoctorReport {
  servers: Health[];
  findings: Diagnosis[];
  /** What `fix` did. The rest describes the state after it. */
  fixes?: Report;
}

export async function diagnose(request: DoctorRequest, context: Context): Promise<DoctorReport> {
  const { host } = context;
  const fixes = request.fix ? await fix(request, context) : undefined;
  const inventory = await inventoryFor(request, host);
  const checked = withInitialStatus(inventory, host);
  if (!request.dryRun) await probe(checked, request, context);

  const byName = groupBy(checked, ({ name }) => name);
  const aboutFiles = [...fileFindings(inventory), ...(await misplacedServers(inventory))].map(
    ([location, finding]) => ({
      ...redactFinding(finding, createRedactor()),
      places: [placementOf(location)],
      fixable: false,
    }),
  );
  const findings = [
    ...aboutFiles,
    ...byName.flatMap((sameName) => diagnosesOf(sameName, host, inventory.installations)),
  ];
  return { servers: byName.flatMap(healthOf), findings: mergeDuplicates(findings), fixes };
}

function fix(request: DoctorRequest, context: Context): Promise<Report> {
  return withSession('doctor --fix', request, context, async (session) => {
    const { entries } = await inventoryFor(request, session.host);
    return execute(planFixes(entries), session);
  });
}

async function inventoryFor(request: DoctorRequest, host: Host): Promise<Inventory> {
  const inventory = await readInventory(request, host);
  if (request.name === undefined) return inventory;
  const entries = entriesNamed(request.name, inventory);
  if (entries.length === 0) throw await notRegistered(request.name, inventory);
  const holders = new Set(entries.map(({ location }) => location));
  const maps = inventory.maps.filter(({ location }) => holders.has(location));
  return { ...inventory, entries, maps, unreadable: [] };
}

/** Gives each entry the status that it has before anything is started. */
function withInitialStatus({ entries, maps }: Inventory, host: Host): CheckedEntry[] {
  const refused = maps.filter(({ location, view }) => fileProblem(location.agent, view));
  return entries.flatMap((registered): CheckedEntry[] => {
    const { location, entry, spec, state, shadowedBy } = registered;
    const isRejected = entryProblems(location.agent, entry).some(({ kind }) => kind === 'rejected');
    // An agent's built-ins share the map with its servers.
    if (!spec && !isRejected) return [];
    const statuses: [Status, unknown][] = [
      ['disabled', state !== 'on'],
      ['rejected', isRejected || refused.some((map) => map.location === location)],
      ['shadowed', shadowedBy],
    ];
    const [status = 'not-probed'] = statuses.find(([, holds]) => holds) ?? [];
    return [{ ...registered, status, start: spec && launchOf(location, entry, host) }];
  });
}

async function probe(
  entries: CheckedEntry[],
  request: DoctorRequest,
  context: Context,
): Promise<void> {
  const candidates = entries.flatMap((checked) => {
    const { name, location, spec, start, status } = checked;
    const isReady = status === 'not-probed' && spec && start?.unresolved.length === 0;
    return isReady ? [{ checked, name, location, spec, launch: start.launch }] : [];
  });
  const allowed = await permitted(candidates, context, request.trust);
  const results = await probeAll([...allowed], context, request.timeoutMs);
  for (const candidate of candidates) {
    const verification = results.get(candidate);
    Object.assign(candidate.checked, { verification, status: verification?.status ?? 'untrusted' });
  }
}

function diagnosesOf(
  sameName: CheckedEntry[],
  host: Host,
  installations: Installations,
): Diagnosis[] {
  const deployments = new Map<string, Finding[]>();
  return sameName.flatMap((checked) => {
    const { name, location, spec, start, status } = checked;
    const deployed = spec && status !== 'disabled' && deploymentOf(spec, host);
    if (deployed && !deployments.has(deployed)) {
      deployments.set(deployed, deploymentFindings(deployed, name, location));
    }
    const own = createRedactor(spec, { env: host.env });
    const redactor = start ? own.forLaunch(start.launch) : own;
    const found = findingsOf(checked, sameName, host, installations).concat(
      deployments.get(deployed || '') ?? [],
    );
    return found.map(({ fixed, ...finding }) => ({
      ...redactFinding(finding, redactor),
      server: name,
      places: [placementOf(location)],
      fixable: fixed !== undefined,
    }));
  });
}

function healthOf(sameName: CheckedEntry[]): Health[] {
  const toolsOf = ({ verification }: CheckedEntry): string[] =>
    verification?.tools.map(({ name }) => name) ?? [];
  return groupBy(sameName, (one) => JSON.stringify([one.status, toolsOf(one)])).map((alike) => {
    const [first] = alike;
    return {
      name: first.name,
      status: first.status,
      places: alike.map(({ location }) => placementOf(location)),
      tools: toolsOf(first),
      startupMs: first.verification?.startupMs,
    };
  });
}

/** Errors first, and one finding for what several agents have in common. */
function mergeDuplicates(findings: Diagnosis[]): Diagnosis[] {
  const keyOf = ({ server, severity, message, places }: Diagnosis): string =>
    JSON.stringify([server ?? places[0]?.file, severity, message]);
  return groupBy(findings, keyOf)
    .map((alike) => ({ ...alike[0], places: alike.flatMap(({ places }) => places) }))
    .toSorted((one, other) => Number(isError(other)) - Number(isError(one)));
}
