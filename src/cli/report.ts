import { findAgent } from '../agents/registry.ts';
import { formatDuration } from '../core/duration.ts';
import type { CodedError } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import { printable } from '../core/printable.ts';
import type { Result } from '../core/result.ts';
import { counted, listOf } from '../core/text.ts';
import {
  type DeploymentResult,
  isChange,
  type RegisterReport,
  type Report,
  type Verified,
} from '../install/report.ts';
import type { Outcome } from './command.ts';
import { marks, style } from './style.ts';
import { table } from './table.ts';

const MOST_TOOLS_SHOWN = 8;
const MOST_NAMES_SHOWN = 20;

/** The outcome of a command that writes. `headline` says what it came to. */
export function reportOutcome(report: Report, headline: string[]): Outcome {
  const { failure, ...data } = report;
  return { data, failure, text: () => reportText(report, headline) };
}

export async function reportText(report: Report, headline: string[] = []): Promise<string> {
  const { dryRun, results, deployments, changes, notes, failure } = report;
  const sections = [
    changes.length > 0 ? await (await import('./diff.ts')).diffText(changes) : '',
    [...headline, ...deployments.map((one) => deploymentLine(one, dryRun))].join('\n'),
    results.some(({ reason }) => !reason) ? resultsTable(report) : '',
    skipsText(report),
    notes.map((note) => `${marks.note} ${printable(note)}`).join('\n'),
    dryRun && !failure ? style.dim('Dry run: nothing was written or started.') : '',
  ].filter(Boolean);
  // The failure follows on stderr.
  return sections.join('\n\n') + (failure && sections.length > 0 ? '\n' : '');
}

function deploymentLine(deployment: DeploymentResult, dryRun: boolean): string {
  const { folder, action, package: installed } = deployment;
  const what = printable([installed?.name, installed?.version].filter(Boolean).join(' '));
  const [done, planned] = {
    deployed: ['Deployed to', 'Would deploy to'],
    removed: ['Removed the code in', 'Would remove the code in'],
    reverted: ['Restored the code in', 'Would restore the code in'],
    unchanged: ['Already deployed to', 'Already deployed to'],
    ...(installed && {
      deployed: [`Installed ${what} in`, `Would install ${what} in`],
      unchanged: [`${what} is already in`, `${what} is already in`],
    }),
  }[action];
  return `${dryRun ? marks.note : marks.done} ${dryRun ? planned : done} ${printable(folder)}`;
}

function resultsTable({ results, dryRun }: Report): string {
  const hasNames = results.some(({ name }) => name !== results[0]?.name);
  const hasTimeouts = results.some(({ timeoutMs }) => timeoutMs);
  const isShown = [true, hasNames, true, true, hasTimeouts, true];
  const shown = (cells: string[]): string[] => cells.filter((_, column) => isShown[column]);
  const rows = results.map((result) => [
    `${markOf(result, dryRun)} ${findAgent(result.agent).name}`,
    printable(result.name),
    result.scope,
    isChange(result) ? result.action : style.dim(result.action),
    result.timeoutMs ? formatDuration(result.timeoutMs) : style.dim('-'),
    style.dim(printable(result.file ?? '')),
  ]);
  const headings = shown(['  Agent', 'Server', 'Scope', 'Entry', 'Timeout', 'File']);
  return table(headings, rows.map(shown));
}

/** Each reason once, with all that it stopped. */
function skipsText({ results, failure }: Report): string {
  const hasNames = results.some(({ name }) => name !== results[0]?.name);
  const groups = groupBy(
    results.filter(({ reason }) => reason),
    ({ reason }) => reason?.message ?? '',
  );
  const lines = groups.flatMap((group) => {
    const agents = [...new Set(group.map(({ agent }) => findAgent(agent).name))].join(', ');
    const names = [...new Set(group.map(({ name }) => name))].join(', ');
    const subject = hasNames ? `${names} for ${agents}` : agents;
    const reason = group[0].reason as CodedError;
    if (reason.message !== failure?.message) return [skipText(subject, reason)];
    const isObvious = groups.length === 1 && !hasNames && reason.code !== 'name-taken';
    if (isObvious) return [];
    return [`${marks.warning} Skipped ${printable(subject)}: see the error below.`];
  });
  return lines.join('\n');
}

function markOf(result: Result, dryRun: boolean): string {
  if (result.reason) return marks.warning;
  return isChange(result) && !dryRun ? marks.done : marks.note;
}

export function skipText(subject: string, { message, hint }: CodedError): string {
  const reason = printable(`Skipped ${subject}. ${message}`);
  return `${marks.warning} ${reason}\n  ${style.dim('→')} ${printable(hint)}`;
}

/** The first line of a report. Nothing where nothing came of the command. */
export function headline(report: Report, done: string, planned: string, already: string): string[] {
  const { results, deployments, dryRun } = report;
  const changed =
    results.some(isChange) || deployments.some(({ action }) => action !== 'unchanged');
  const isRefused = results.every(({ reason }) => reason);
  if (isRefused && (!changed || results.length > 0)) return [];
  const text = changed ? (dryRun ? planned : done) : already;
  return [`${changed && dryRun ? marks.note : marks.done} ${style.bold(printable(text))}`];
}

function changedTools({ changes = [] }: Verified): string[] {
  const names = printable(listOf([...new Set(changes.map(({ tool }) => tool))]));
  return names ? [`${marks.note} Changed since it was last verified: ${names}`] : [];
}

export function registerHeadline(
  report: RegisterReport,
  [done, planned, already] = ['Registered', 'Would register', 'Already registered:'],
): string[] {
  const taken = new Set(report.results.filter(({ reason }) => !reason).map(({ name }) => name));
  const placed = report.servers.filter(({ name }) => taken.has(name));
  const names = listOf(
    placed.map(({ name }) => name),
    MOST_NAMES_SHOWN,
  );
  return [
    ...headline(report, `${done} ${names}`, `${planned} ${names}`, `${already} ${names}`),
    ...placed.flatMap(proofLines),
  ];
}

export function proofLines({ name: given, verified }: RegisterReport['servers'][number]): string[] {
  const name = printable(given);
  if (!verified) return [];
  if (verified.status === 'needs-sign-in') return [`${marks.warning} ${name} asks you to sign in`];
  const { tools } = verified;
  const more = tools.length > MOST_TOOLS_SHOWN ? ', …' : '';
  const list = printable(tools.slice(0, MOST_TOOLS_SHOWN).join(', ')).replace(/\s/g, ' ') + more;
  const count = counted(tools.length, 'tool');
  return [
    `${marks.done} ${name} ${verified.earlier ? 'answered when it was deployed' : 'answers'}, with ${count}${list && style.dim(`: ${list}`)}`,
    ...changedTools(verified),
  ];
}
