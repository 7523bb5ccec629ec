import { CodedError, usageError } from '../../core/errors.ts';
import { printable } from '../../core/printable.ts';
import { requireProject } from '../../core/project.ts';
import { counted, listOf } from '../../core/text.ts';
import { applyUpgrade } from '../../scaffold/upgrade/apply.ts';
import { differenceOf } from '../../scaffold/upgrade/difference.ts';
import { planUpgrade } from '../../scaffold/upgrade/plan.ts';
import { createRedactor } from '../../secrets/redactor.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { verbatim } from '../output.ts';
import { notesSection, plainReport, type Section } from '../scaffold/report.ts';
import { marks, style } from '../style.ts';

interface Flags {
  check?: boolean;
  force?: boolean;
  install?: boolean;
}

interface Summary {
  root: string;
  behind: boolean;
  created: string[];
  updated: string[];
  removed: string[];
  edited: { path: string; diff: string; copy: string }[];
  changes: string[];
  notes: string[];
}

export const command: CliCommand<Flags> = {
  writes: true,
  define(command): void {
    command
      .option('--check', 'write nothing, and exit 1 if the project is behind')
      .option('--force', 'replace generated files that you edited, and keep a copy of each')
      .option('--no-install', 'write the files, but neither install nor build');
  },
  examples: [
    'create-mcp-server upgrade --dry-run',
    'create-mcp-server upgrade',
    'create-mcp-server upgrade --check',
  ],
  async run({ flags, context }): Promise<Outcome> {
    const { check, force, dryRun } = flags;
    if (check && force)
      throw usageError('usage', '--check contradicts --force.', 'Keep one of them.');
    const project = await requireProject(context.host.cwd);
    const { root } = project;
    const plan = await planUpgrade(project, context.host);
    const { files, changes, notes } = plan;
    const edited: Summary['edited'] = [];
    for (const edit of plan.edits) {
      const diff = createRedactor().text(await differenceOf(root, edit, context));
      edited.push({ path: edit.path, diff, copy: edit.copy });
    }
    const summary: Summary = {
      root,
      // A file of ours that is missing puts a project behind. An edit alone does not.
      behind: plan.behind || files.length > edited.length,
      created: files.filter(({ before }) => !before).map(({ path }) => path),
      updated: files.filter(({ before }) => before).map(({ path }) => path),
      removed: plan.removed.map(({ path }) => path),
      edited,
      changes,
      notes,
    };

    const stopped = edited.length > 0 && !force && !check;
    const writes = files.length > 0 && !stopped && !check && !dryRun;
    if (writes) await applyUpgrade(project, plan, flags, context);
    const installed = writes && flags.install !== false;
    const data = { ...summary, upgraded: writes, installed, dryRun: Boolean(dryRun) };
    if (stopped) return { data, failure: editedError(summary), text: () => diffsText(summary) };
    if (!check) return { data, text: () => plainReport(sectionsOf(summary, writes, installed)) };
    return {
      data,
      failure: summary.behind ? behindError(summary) : undefined,
      text: () => checkText(summary),
    };
  },
};

function editedError({ edited }: Summary): CodedError {
  const paths = listOf(edited.map(({ path }) => path));
  return new CodedError('edited-plumbing', `The upgrade would overwrite your work in ${paths}.`, {
    hint: 'Nothing was written. Move those edits into files of your own, or add --force, which keeps a copy of each as NAME.orig.',
  });
}

function behindError({ created, updated, removed }: Summary): CodedError {
  const count = counted(created.length + updated.length + removed.length, 'file');
  return new CodedError('project-behind', `The project is behind this release in ${count}.`, {
    hint: 'Run create-mcp-server upgrade. With --dry-run, it lists them and writes nothing.',
  });
}

function checkText({ behind, edited }: Summary): string {
  const warnings = edited.map(
    ({ path }) => `${marks.warning} ${printable(path)} is edited, which stops an upgrade.`,
  );
  return [...(behind ? [] : [`${marks.done} Up to date`]), ...warnings].join('\n');
}

function diffsText({ edited }: Summary): string {
  const colours: Record<string, (text: string) => string> = {
    '+': style.green,
    '-': style.red,
    '@': style.cyan,
  };
  const paint = (line: string): string => colours[line[0] ?? '']?.(line) ?? line;
  const diffs = edited.map(({ diff }) => printable(diff).split('\n').map(paint).join('\n'));
  return verbatim(diffs.join('\n\n'));
}

function sectionsOf(summary: Summary, wrote: boolean, installed: boolean): Section[] {
  const { created, updated, removed, edited, changes, notes } = summary;
  const lines = [
    ...created.map((path) => `${style.green('+')} ${printable(path)}`),
    ...updated.map((path) => `${style.yellow('~')} ${printable(path)}`),
    ...removed.map((path) => `${style.red('-')} ${printable(path)}`),
  ];
  if (lines.length === 0) return [{ heading: 'Up to date', lines }];
  const copies = edited.map(
    ({ path, copy }) => `Your ${path} ${wrote ? 'is' : 'would be'} kept as ${copy}.`,
  );
  const next = `${installed ? 'Run' : 'Install, and run'} the tests. A deployed copy stays as it is until you register the project again.`;
  return [
    { heading: `${wrote ? 'Upgraded' : 'Would upgrade'} ${counted(lines.length, 'file')}`, lines },
    ...notesSection(changes).map((section) => ({
      ...section,
      heading: 'What behaves differently',
    })),
    ...notesSection([...copies, ...notes]),
    ...(wrote ? [{ heading: 'Next', lines: [next] }] : []),
  ];
}
