import { detectAgents } from '../agents/detect.ts';
import { groupBy } from '../core/group-by.ts';
import type { Host } from '../core/host.ts';
import { counted, listOf } from '../core/text.ts';
import { type Diagnosis, type DoctorReport, diagnose, type Health } from '../doctor/doctor.ts';
import { clip, isError } from '../probe/findings.ts';
import { agentsText } from './agents-text.ts';
import type { Invocation, Outcome } from './command.ts';
import { oneLine, wrapped } from './findings.ts';
import { type NextStep, stepsSection } from './scaffold/report.ts';
import { marks, style } from './style.ts';
import { table } from './table.ts';

const MOST_SERVERS = 12;
const MOST_PROBLEMS = 4;

/** A bare `mcp-install` on a terminal. It reads files, and starts and contacts nothing. */
export async function overview({ context }: Invocation<object>): Promise<Outcome> {
  const report = await diagnose({ dryRun: true, noKeychain: true }, context);
  const { servers, findings } = report;
  const next = stepsSection(nextSteps(report));
  const sections = [
    servers.length > 0 ? serversText(report) : emptyText(context.host),
    findings.length > 0 && problemsText(findings),
    [style.bold(next.heading), ...next.lines].join('\n  '),
  ];
  return { data: {}, text: () => sections.filter(Boolean).join('\n\n') };
}

function emptyText(host: Host): string {
  const agents = detectAgents(host).map(({ name }) => name);
  const found = agents.length > 0 ? `Found ${listOf(agents)}.` : 'No coding agent was found.';
  return `${style.bold('No server is registered yet.')}\n${wrapped(found, 0)}`;
}

function serversText({ servers, findings }: DoctorReport): string {
  const rows = groupBy(servers, ({ name }) => name)
    .map((sameName) => rowOf(sameName, findings))
    .toSorted((one, other) => other.urgency - one.urgency);
  const agents = new Set(servers.flatMap(({ places }) => places.map(({ agent }) => agent)));
  const title = `${counted(rows.length, 'server')} in ${counted(agents.size, 'agent')}`;
  const shown = rows.slice(0, MOST_SERVERS).map(({ cells }) => cells);
  const heading = `${style.bold(title)} ${style.dim('(none was started to show this)')}`;
  return [heading, table(['  Server', 'Agents'], shown), ...rest(rows, MOST_SERVERS)].join('\n');
}

function rowOf(
  sameName: [Health, ...Health[]],
  findings: Diagnosis[],
): { urgency: number; cells: string[] } {
  const [{ name }] = sameName;
  const own = findings.filter(({ server }) => server === name);
  const urgency = own.some(isError) ? 2 : Math.min(own.length, 1);
  const on = sameName.filter(({ status }) => status !== 'disabled').flatMap(({ places }) => places);
  const mark = [marks.note, marks.warning, marks.failed][urgency];
  const agents = on.length > 0 ? agentsText(on) : style.dim('disabled');
  return { urgency, cells: [`${mark} ${oneLine(clip(name, 40))}`, agents] };
}

/** Errors come first, and what several servers have in common is said once. */
function problemsText(findings: Diagnosis[]): string {
  const problems = groupBy(findings, ({ message }) => message);
  const lines = problems.slice(0, MOST_PROBLEMS).map((alike) => {
    const [first] = alike;
    const names = listOf([...new Set(alike.flatMap(({ server }) => server ?? []))]);
    const text = oneLine(clip(names ? `${names}: ${first.message}` : first.message, 400));
    return `${isError(first) ? marks.failed : marks.warning} ${wrapped(text, 2)}`;
  });
  return [style.bold('Needs attention'), ...lines, ...rest(problems, MOST_PROBLEMS)].join('\n');
}

function rest(all: unknown[], shown: number): string[] {
  return all.length > shown ? [style.dim(`  and ${all.length - shown} more`)] : [];
}

function nextSteps({ servers, findings }: DoctorReport): NextStep[] {
  const fixable = findings.filter((finding) => finding.fixable).length;
  const names = new Set(servers.map(({ name }) => name));
  const hasTeamList = servers.some(({ places }) =>
    places.some(({ agent, scope }) => agent === 'claude-code' && scope === 'project'),
  );
  const steps: [unknown, ...NextStep][] = [
    [findings.length, 'mcp-install doctor', 'see each problem, and its fix'],
    [fixable, 'mcp-install doctor --fix', `correct ${fixable} of them`],
    [hasTeamList, 'mcp-install setup', "use this project's servers in your agents"],
    [true, 'mcp-install register', 'add a server'],
    [!names.size, 'create-mcp-server my-server', 'or write your own'],
    [names.size && !findings.length, 'mcp-install doctor', 'check that each one answers'],
    [names.size > MOST_SERVERS, 'mcp-install list', 'see them all'],
    [true, 'mcp-install --help', 'see every command'],
  ];
  return steps.flatMap(([applies, ...step]) => (applies ? [step] : []));
}
