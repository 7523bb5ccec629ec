import { messageOf, usageError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Host } from '../../core/host.ts';
import { findUpward, MANIFEST_FILE, readProject } from '../../core/project.ts';
import { counted, listOf, withCommas } from '../../core/text.ts';
import type { ToolChange } from '../../core/tool-change.ts';
import { type Diagnosis, type DoctorReport, diagnose, type Health } from '../../doctor/doctor.ts';
import { isChange, type Report } from '../../install/report.ts';
import { clip } from '../../probe/findings.ts';
import { describeChanges } from '../../probe/tool-changes.ts';
import type { StoreKind } from '../../secrets/store-file.ts';
import { agentsText } from '../agents-text.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { findingsText, oneLine, page, verdictOf } from '../findings.ts';
import { defineStore, selectionOf, timeoutsOf } from '../install-flags.ts';
import { defineProbe, type ProbeFlags } from '../probe-flags.ts';
import { reportText } from '../report.ts';
import { marks, style } from '../style.ts';
import { table } from '../table.ts';

interface Flags extends ProbeFlags {
  fix?: boolean;
  store?: StoreKind;
  acceptTools?: boolean;
  strict?: boolean;
}

const HEADINGS = ['  Server', 'Status', 'Agents', 'Tokens', 'Tools'];
/** The mark, the gaps between columns, and the counts of tokens and tools. */
const TABLE_MARGINS = 23;
const STATUS_MARKS: Record<Health['status'], string> = {
  connected: marks.done,
  failed: marks.failed,
  rejected: marks.failed,
  'needs-sign-in': marks.warning,
  untrusted: marks.warning,
  'folder-untrusted': marks.warning,
  disabled: marks.note,
  shadowed: marks.note,
  'not-probed': marks.note,
};

export const command: CliCommand<Flags> = {
  writes: true,
  define(command): void {
    command
      .argument('[name]', 'one server (default: all of them)')
      .option('--fix', 'correct what has one clear fix; mcp-install undo reverts it')
      .option('--accept-tools', 'approve the tools that the servers have now')
      .option('--strict', 'fail on warnings too');
    defineStore(command, 'with --fix: move plain credentials there, without asking');
    defineProbe(command, "the wait for each reply (default: 30s, or the entry's limit if longer)");
  },
  examples: [
    'mcp-install doctor',
    'mcp-install doctor shop -a claude-code',
    'mcp-install doctor --fix --dry-run',
  ],
  async run({ operands: [name], flags, context }): Promise<Outcome> {
    const { fix, acceptTools, dryRun, trust, yes, strict, store } = flags;
    if (store && !fix)
      throw usageError('usage', '--store does nothing without --fix.', 'Add --fix.');
    const request = {
      name,
      fix,
      acceptTools,
      dryRun,
      trust,
      yes,
      store,
      ...selectionOf(flags),
      ...timeoutsOf(flags),
    };
    const report = await diagnose(request, context);
    const { line, failure } = verdictOf(report.findings, 'unhealthy', strict);
    const notes = await projectNotes(context.host);
    return {
      data: { ...report, notes },
      failure: report.fixes?.failure ?? failure,
      text: async () =>
        [
          ...notes.map((note) => `${marks.note} ${oneLine(note)}\n`),
          await doctorText(report, line),
        ].join('\n'),
    };
  },
};

/** About the generated project that the command runs in, if any. */
async function projectNotes(host: Host): Promise<string[]> {
  const root = findUpward(host.cwd, MANIFEST_FILE);
  if (!root) return [];
  const { statusOf } = await import('../../scaffold/upgrade/status.ts');
  try {
    const { behind } = statusOf(await readProject(root), host);
    return behind ? [`${root} is behind this release. Run create-mcp-server upgrade there.`] : [];
  } catch (error) {
    // A project that cannot be read is no fault of the registered servers.
    return [messageOf(error)];
  }
}

async function doctorText(
  { servers, tokens, findings, fixes, accepted = [], plainCredentials }: DoctorReport,
  last: string,
): Promise<string> {
  if (servers.length + findings.length === 0) {
    return 'No server is registered. Add one with mcp-install register.';
  }
  const fixable = fixes ? 0 : findings.filter((finding) => finding.fixable).length;
  const offer =
    fixable > 0 ? `${marks.note} mcp-install doctor --fix corrects ${fixable} of these` : '';
  const fixed = fixes && (await fixesText(fixes));
  return page(
    [
      servers.length > 0 && serversText(servers),
      tokensText(tokens),
      findingsText(together(findings), subjectOf),
      fixed,
      accepted.flatMap(acceptedLines).join('\n'),
    ],
    [offer, plainNote(plainCredentials, fixes), last],
  );
}

function plainNote(all: string[], fixes?: Report): string {
  // A move that was only planned, or was refused, is shown with the other fixes.
  const tried = (fixes?.results ?? []).filter(({ reason }) => reason || fixes?.dryRun);
  const names = all.filter((name) => !tried.some((result) => result.name === name));
  if (names.length === 0) return '';
  const command = `mcp-install doctor --fix${fixes ? ' --store keychain' : ''}`;
  return `${marks.note} Credentials are written out for ${oneLine(listOf(names))}: ${command} moves them to the keychain`;
}

function acceptedLines({ name, changes = [] }: { name: string; changes?: ToolChange[] }): string[] {
  const lines = describeChanges(changes).map((line) => `  ${oneLine(line)}`);
  return [`${marks.done} Approved the tools of ${oneLine(name)}`, ...lines];
}

function serversText(servers: Health[]): string {
  const rows = servers.map((server) => ({
    ...server,
    cells: [
      oneLine(clip(server.name, 40)),
      server.status.replace('-', ' '),
      agentsText(server.places),
      server.tokens > 0 ? withCommas(server.tokens) : '',
    ],
  }));
  const widest = (column: number): number =>
    Math.max(HEADINGS[column]?.length ?? 0, ...rows.map(({ cells }) => cells[column]?.length ?? 0));
  const room = (process.stdout.columns || 160) - widest(0) - widest(1) - widest(2) - TABLE_MARGINS;
  return table(
    HEADINGS,
    rows.map(({ status, tools, cells: [name, ...cells] }) => {
      const count = status === 'connected' || tools.length > 0 ? `${tools.length}` : '';
      const names = room > 10 ? clip(oneLine(tools.join(', ')), room) : '';
      return [
        `${STATUS_MARKS[status]} ${name}`,
        ...cells,
        count + (names && style.dim(`: ${names}`)),
      ];
    }),
  );
}

/** A line for each total, as limits make agents differ. */
function tokensText(totals: DoctorReport['tokens']): string {
  return groupBy(totals, ({ tools, tokens }) => `${tools} ${tokens}`)
    .map((alike) => {
      const [{ tools, tokens }] = alike;
      const agents = agentsText(alike.map(({ agent }) => ({ agent, scope: 'user' })));
      return `${marks.note} About ${counted(tokens, 'token')} for ${counted(tools, 'tool')} in ${agents}`;
    })
    .join('\n');
}

/** What several servers have in common, such as a missing timeout, is said once. */
function together(findings: Diagnosis[]): Diagnosis[] {
  return groupBy(findings, ({ server, fixable, ...rest }) => JSON.stringify(rest)).map((alike) => ({
    ...alike[0],
    server: alike[0].server && alike.map(({ server }) => server).join(', '),
  }));
}

function subjectOf({ server, places }: Diagnosis): string {
  const subject = server ?? places[0]?.file ?? '';
  return `${style.bold(oneLine(subject))} ${style.dim(`in ${agentsText(places)}`)}`;
}

function fixesText(fixes: Report): Promise<string> {
  const count = fixes.results.filter(isChange).length;
  const entries = counted(count, 'entry', 'entries');
  const done = fixes.dryRun
    ? `${marks.note} Would fix ${entries}`
    : `${marks.done} Fixed ${entries}; mcp-install undo reverts this`;
  return reportText(fixes, [count > 0 ? done : `${marks.note} Nothing for --fix to correct`]);
}
