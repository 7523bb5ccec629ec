import { entryProblems, fileProblem } from '../agents/problems.ts';
import { groupBy } from '../core/group-by.ts';
import type { Context, Host } from '../core/host.ts';
import type { ToolChange } from '../core/tool-change.ts';
import { placementOf, type Registered } from '../install/inventory.ts';
import type { Placement, Report } from '../install/report.ts';
import { type Finding, isError, redactFinding } from '../probe/findings.ts';
import { tokensFor } from '../probe/tokens.ts';
import { deploymentOf } from '../releases/layout.ts';
import { createRedactor } from '../secrets/redactor.ts';
import type { Installations } from '../state/installations.ts';
import { permitted } from './consent.ts';
import { orphanFinding } from './deleted-projects.ts';
import { duplicates } from './duplicates.ts';
import { type CheckedEntry, fileFindings, findingsOf, type Status } from './entry-findings.ts';
import { applyFixes, type FixRequest } from './fix.ts';
import { readDistrust } from './folder-trust.ts';
import { startOf } from './launcher.ts';
import { misplacedServers } from './misplaced.ts';
import { deploymentFindings } from './paths.ts';
import { plainCredentials } from './plain-credentials.ts';
import { probeAll } from './probes.ts';
import { chosenLimit, slowStart } from './startup.ts';
import { type Survey, survey } from './survey.ts';
import { type AgentTokens, tokensByAgent } from './tokens.ts';
import { acceptTools, compareTools, toolsChangedFinding } from './tools-changed.ts';
import { strayFinding } from './wrong-files.ts';

export interface DoctorRequest extends FixRequest {
  fix?: boolean;
  /** Approves the tools that the servers have now. */
  acceptTools?: boolean;
  timeoutMs?: number;
  /** With `dryRun`: leaves the keychain alone too, as it may wait on a dialog. */
  noKeychain?: boolean;
}

/** A server, in all the places where it has the same status and tools. */
export interface Health {
  name: string;
  status: Status;
  places: Placement[];
  tools: string[];
  /** About what all its tools and its instructions add to the model's context. */
  tokens: number;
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
  tokens: AgentTokens[];
  findings: Diagnosis[];
  /** The servers with a credential written out, which `fix` offers to move to the secret store. */
  plainCredentials: string[];
  /** What `fix` did. The rest describes the state after it. */
  fixes?: Report;
  /** The servers whose tools `acceptTools` approved, with what had changed. */
  accepted?: { name: string; changes?: ToolChange[] }[];
}

export async function diagnose(request: DoctorRequest, context: Context): Promise<DoctorReport> {
  const { host } = context;
  const fixes = request.fix ? await applyFixes(request, context) : undefined;
  const inventory = await survey(request, host);
  const checked = await checkEntries(inventory, request, context);
  const compared = compareTools(checked, inventory.installations, host);
  const unapproved = compared.filter(({ changes }) => changes?.length !== 0);
  if (request.acceptTools && unapproved.length > 0) await acceptTools(unapproved, context);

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
    ...(request.acceptTools ? [] : unapproved)
      .filter(({ changes }) => changes)
      .map((one) => diagnosisAt(one.entry, toolsChangedFinding(one), false)),
    ...inventory.strays.map((one) => diagnosisAt(one, strayFinding(one), !one.obstacle)),
    ...inventory.orphans.map((one) => diagnosisAt(one, orphanFinding(one), true)),
    ...byName.flatMap((sameName) => diagnosesOf(sameName, host, inventory.installations)),
  ];
  const plain = inventory.entries.filter(
    (it) => plainCredentials(it, inventory.installations, host).length > 0,
  );
  const accepted = groupBy(unapproved, ({ entry }) => entry.name).map(([{ entry, changes }]) => ({
    name: entry.name,
    changes,
  }));
  return {
    servers: byName.flatMap(healthOf),
    tokens: await tokensByAgent(checked, host),
    findings: mergeDuplicates(findings),
    plainCredentials: [...new Set(plain.map(({ name }) => name))],
    fixes,
    ...(request.acceptTools && { accepted }),
  };
}

/** Each entry with its status. `evenIfOff` also starts those that their agents would not. */
export async function checkEntries(
  inventory: Survey,
  request: DoctorRequest & { evenIfOff?: boolean },
  context: Context,
): Promise<CheckedEntry[]> {
  const checked = await withInitialStatus(inventory, request, context.host);
  if (request.evenIfOff) for (const one of checked) one.status = 'not-probed';
  if (!request.dryRun) await probe(checked, request, context);
  return checked;
}

function diagnosisAt(
  { name, location }: Pick<Registered, 'name' | 'location'>,
  finding: Finding,
  fixable: boolean,
): Diagnosis {
  return { ...finding, server: name, places: [placementOf(location)], fixable };
}

/** Gives each entry the status that it has before anything is started. */
async function withInitialStatus(
  { entries, everyEntry, maps }: Survey,
  { noKeychain }: DoctorRequest,
  host: Host,
): Promise<CheckedEntry[]> {
  const refused = maps.filter(({ location, view }) => fileProblem(location.agent, view));
  const agents = entries.map(({ location }) => location.agent);
  const distrustOf = await readDistrust(agents, host);
  const repeated = duplicates(everyEntry);
  const checked = entries.map(async (registered): Promise<CheckedEntry[]> => {
    const { name, location, entry, spec, state } = registered;
    // A file that the agent does not load hides nothing.
    const winner = registered.shadowedBy;
    const shadowedBy = winner && distrustOf(winner, name) ? undefined : winner;
    const isRejected = entryProblems(location.agent, entry).some(({ kind }) => kind === 'rejected');
    // An agent's built-ins share the map with its servers.
    if (!spec && !isRejected) return [];
    const { start, obstacle } = await startOf(registered, host, noKeychain);
    const statuses: [Status, unknown][] = [
      ['disabled', state !== 'on'],
      ['rejected', isRejected || refused.some((map) => map.location === location)],
      ['shadowed', shadowedBy],
      ['failed', obstacle],
    ];
    const [status = 'not-probed'] = statuses.find(([, holds]) => holds) ?? [];
    const [distrust, repeats] = [distrustOf(location, name), repeated.get(registered)];
    return [{ ...registered, shadowedBy, status, start, obstacle, distrust, repeats }];
  });
  return (await Promise.all(checked)).flat();
}

async function probe(
  entries: CheckedEntry[],
  request: DoctorRequest,
  context: Context,
): Promise<void> {
  const candidates = entries.flatMap((checked) => {
    const { name, location, spec, start, status } = checked;
    const isReady = status === 'not-probed' && spec && start?.unresolved.length === 0;
    if (!isReady) return [];
    const limitMs = chosenLimit(location.agent, spec, context.host);
    return [{ checked, name, location, spec, launch: start.launch, limitMs }];
  });
  const allowed = await permitted(candidates, context, request.trust);
  const results = await probeAll([...allowed], context, request.timeoutMs);
  for (const candidate of candidates) {
    const { checked, location, spec } = candidate;
    const verification = results.get(candidate);
    const slowness = slowStart(location.agent, spec, verification?.startupMs ?? 0, context.host);
    const isBroken = verification?.findings.some(
      (one) => isError(one) && one.breaks?.includes(location.agent.id),
    );
    const own = slowness || isBroken ? 'failed' : (verification?.status ?? 'untrusted');
    const status = own === 'connected' && checked.distrust ? 'folder-untrusted' : own;
    Object.assign(checked, { verification, slowness, status });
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
      tokens: tokensFor(first.verification?.tools ?? [], first.verification?.instructions),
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
