import { printable } from '../../core/printable.ts';
import { counted } from '../../core/text.ts';
import { isChange } from '../../install/report.ts';
import { setUpProject } from '../../setup/setup.ts';
import type { SetupReport, SetupServer } from '../../setup/types.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { collect, valuesOf } from '../install-flags.ts';
import { headline, proofLines, reportOutcome, reportText } from '../report.ts';
import { marks, style } from '../style.ts';

interface Flags {
  agent?: string[];
  env?: string[];
  trust?: boolean;
  verify: boolean;
}

export const command: CliCommand<Flags> = {
  writes: true,
  define(command): void {
    command
      .option('--trust', 'agree to what the project would run, without being asked')
      .option(
        '-a, --agent <id>',
        'repeatable or comma-separated (default: the detected ones)',
        collect,
      )
      .option(
        '-e, --env <KEY[=VALUE]>',
        'your value for a variable; a bare KEY forgets it',
        collect,
      )
      .option('--no-verify', 'do not start the servers, or fetch their packages');
  },
  examples: [
    'mcp-install setup',
    'mcp-install setup --dry-run',
    `mcp-install setup --trust -e REGION=eu -e 'API_TOKEN=\${secret:shop}'`,
  ],
  async run({ flags, context }): Promise<Outcome> {
    const { agent: agents, trust, verify, dryRun } = flags;
    const request = { agents, trust, verify, dryRun, env: valuesOf(flags).env };
    const report = await setUpProject(request, context);
    // Whoever was asked has just read what the servers run.
    const lines = linesOf(report, Boolean(dryRun || trust));
    const results = report.results.filter((it) => it.reason || isChange(it));
    return {
      ...reportOutcome(report, lines),
      text: () => reportText({ ...report, results }, lines),
    };
  },
};

function linesOf(report: SetupReport, showsNew: boolean): string[] {
  const { root, servers } = report;
  const what = `${counted(servers.length, 'server')} of ${root}`;
  const shown = servers.filter(({ isNew }) => showsNew && isNew);
  return [
    ...shown.flatMap(({ name, runs }) => [
      style.bold(printable(name)),
      ...runs.map((line) => `  ${printable(line)}`),
    ]),
    ...(shown.length > 0 ? [''] : []),
    ...headline(report, `Set up ${what}`, `Would set up ${what}`, `Already set up: ${what}`),
    ...servers.flatMap((server) => [...proofLines(server), ...troubleOf(server)]),
  ];
}

function troubleOf({ name, problem, missing }: SetupServer): string[] {
  const line = (mark: string, text: string, hint: string): string =>
    `${mark} ${printable(text)}\n  ${style.dim('→')} ${printable(hint)}`;
  const give = 'Export that where your agents start, or run setup on a terminal or with --env.';
  return [
    ...(missing[0] ? [line(marks.warning, `${name} lacks ${missing.join(', ')}.`, give)] : []),
    ...(problem ? [line(marks.failed, `${name}: ${problem.message}`, problem.hint)] : []),
  ];
}
