import { usageError } from '../../core/errors.ts';
import { printable } from '../../core/printable.ts';
import { type Project, requireProject, TRANSPORTS, type Transport } from '../../core/project.ts';
import { counted } from '../../core/text.ts';
import { type Addition, applyAddition, planAddon, planPipeline } from '../../scaffold/add.ts';
import type { AddonOptions } from '../../scaffold/addon.ts';
import { ADDONS, addonsFor, choose, DEFAULT_CI, PIPELINE_IDS } from '../../scaffold/catalog.ts';
import { COMPONENT_KINDS, type ComponentKind } from '../../scaffold/components/component.ts';
import { assertKindFits, planComponent } from '../../scaffold/components/plan.ts';
import type { Extension } from '../../scaffold/extend.ts';
import { requireCurrent } from '../../scaffold/upgrade/status.ts';
import type { CliCommand, Invocation, Outcome } from '../command.ts';
import { collect } from '../install-flags.ts';
import {
  addonOptionsIn,
  addonWords,
  defineAddonFlags,
  optionKey,
} from '../scaffold/addon-flags.ts';
import type { Asker } from '../scaffold/ask.ts';
import { flagWords, notesSection, plainReport, type Section } from '../scaffold/report.ts';
import { style } from '../style.ts';

interface AddFlags {
  description?: string;
  param?: string[];
  readOnly?: boolean;
  additive?: boolean;
  destructive?: boolean;
  ci?: string;
  install?: boolean;
}

interface Request extends Invocation<AddFlags> {
  project: Project;
  /** The word after the kind of thing to add. */
  operand?: string;
  ask?: Asker;
}

/** What to write, and the arguments after `add WHAT` that do the same without prompts. */
type Decision = Extension & { words: string[] };

const ADDITIONS = [...COMPONENT_KINDS, 'ui', ...ADDONS.map(({ id }) => id), ...TRANSPORTS, 'ci'];
const FLAG_USES: Record<string, readonly string[]> = {
  description: COMPONENT_KINDS,
  param: ['tool', 'prompt'],
  'read-only': ['tool'],
  additive: ['tool'],
  destructive: ['tool'],
  ci: ['ci'],
};
const EFFECTS = ['read-only', 'additive', 'destructive'] as const;

export const command: CliCommand<AddFlags> = {
  writes: true,
  define(command): void {
    command
      .argument('[what]', ADDITIONS.join(', '))
      .argument(
        '[name]',
        "a snake_case name; for ui, a tool; an API's description; github or gitlab",
      )
      .option('--no-install', "leave an add-on's packages uninstalled")
      .optionsGroup('For a tool, resource or prompt:')
      .option('--description <text>', 'what it does, when to use it, and its limits')
      .option(
        '-p, --param <spec>',
        'NAME[?]:TYPE[:DESCRIPTION], repeatable. ? means optional. TYPE is string, integer, number, boolean or a|b, with [] for a list',
        collect,
      )
      .option('--read-only', 'the tool changes nothing')
      .option('--additive', 'the tool adds, and never overwrites or deletes')
      .option('--destructive', 'the tool may overwrite or delete (the default)')
      .optionsGroup('Options:')
      .addOption(command.createOption('--ci <pipeline>').hideHelp());
    defineAddonFlags(command);
  },
  examples: [
    'create-mcp-server add tool',
    `create-mcp-server add tool orders_find --read-only -p 'query:string:Words to look for' -p 'limit?:integer' --yes`,
    'create-mcp-server add prompt review_order -p order_id --yes',
    'create-mcp-server add ui calculator',
    'create-mcp-server add openapi ./api.yaml --include orders',
    'create-mcp-server add http',
    'create-mcp-server add ci gitlab',
  ],
  async run(invocation): Promise<Outcome> {
    const { flags, interactive, context } = invocation;
    const [typed, operand] = invocation.operands;
    if (typed !== undefined) choose('addition', typed, ADDITIONS);
    const project = await requireProject(context.host.cwd);
    const frame = interactive ? await import('../scaffold/ask.ts') : undefined;
    const ask = frame && new frame.Asker(`add to ${printable(project.name)}`, context);

    const what = typed ?? (ask && (await (await wizard()).askWhat(ask, project)));
    if (!what)
      throw usageError('usage', 'Say what to add.', `Choose from: ${ADDITIONS.join(', ')}.`);
    const { words, ...extension } = await decide(what, { ...invocation, project, operand, ask });

    const working = ask?.working() ?? context;
    const addition = await applyAddition(project, extension, flags, working);
    const sections = [changesSection(addition, flags.dryRun), ...notesSection(addition.notes)];
    const { created, updated } = addition;
    return {
      data: { ...addition, files: [...created, ...updated].sort(), dryRun: Boolean(flags.dryRun) },
      text: () => ask?.report(sections, ['add', what, ...words]) ?? plainReport(sections),
    };
  },
};

function wizard(): Promise<typeof import('../scaffold/add-wizard.ts')> {
  return import('../scaffold/add-wizard.ts');
}

function decide(what: string, request: Request): Promise<Decision> {
  for (const [flag, uses] of Object.entries(FLAG_USES)) {
    if (!(optionKey(flag) in request.flags) || uses.includes(what)) continue;
    const hint = `It is for: ${uses.map((use) => `add ${use}`).join(', ')}.`;
    throw usageError('usage', `--${flag} does nothing for add ${what}.`, hint);
  }
  const options = addonOptionsIn(request.flags, [what], (id) => `Use it with add ${id}.`);
  const kind = COMPONENT_KINDS.find((kind) => kind === what);
  if (kind) return decideComponent(kind, request);
  // Before any question, whose answer would be lost.
  requireCurrent(request.project, request.context.host);
  if (what === 'ui') return decideView(request);
  const transport = TRANSPORTS.find((transport) => transport === what);
  if (transport) return decideTransport(transport, request);
  return what === 'ci' ? decidePipeline(request) : decideAddon(what, options, request);
}

async function decideComponent(kind: ComponentKind, request: Request): Promise<Decision> {
  const { project, flags, operand: name, ask } = request;
  assertKindFits(project, kind);
  const [effect, other] = EFFECTS.filter((effect) => optionKey(effect) in flags);
  if (other) throw usageError('usage', `--${effect} contradicts --${other}.`, 'Keep one of them.');

  const given = { kind, description: flags.description, parameters: flags.param, effect };
  const options = ask
    ? await (await wizard()).askForComponent(ask, project, { ...given, name })
    : name !== undefined && { ...given, name };
  if (!options) {
    const hint = `Give its NAME: create-mcp-server add ${kind} orders_find.`;
    throw usageError('usage', `The ${kind} needs a name.`, hint);
  }
  const words = [
    options.name,
    ...flagWords('--description', options.description),
    ...(options.parameters ?? []).flatMap((parameter) => ['--param', parameter]),
    ...(options.effect ? [`--${options.effect}`] : []),
  ];
  return { ...planComponent(project, options), words };
}

async function decideView({ project, operand, ask, context }: Request): Promise<Decision> {
  const { planView, toolsForViews } = await import('../../scaffold/add-view.ts');
  const names = toolsForViews(project).map(({ name }) => name);
  const tool =
    operand ??
    (await ask?.select(
      'For which tool?',
      names.map((value) => ({ value })),
    ));
  if (tool === undefined) {
    const hint = `Give its name: create-mcp-server add ui ${names[0]}.`;
    throw usageError('usage', 'Say which tool gets the view.', hint);
  }
  return { ...(await planView(project, tool, context.host)), words: [tool] };
}

async function decidePipeline({
  project,
  flags,
  operand,
  ask,
  context,
}: Request): Promise<Decision> {
  const typed = operand ?? flags.ci ?? (await ask?.pipeline(PIPELINE_IDS)) ?? DEFAULT_CI;
  const ci = choose('pipeline', typed, PIPELINE_IDS);
  return { ...(await planPipeline(project, ci, context.host)), words: [ci] };
}

async function decideTransport(
  transport: Transport,
  { project, operand, context }: Request,
): Promise<Decision> {
  if (operand !== undefined) {
    throw usageError('usage', `add ${transport} takes no name.`, `Leave "${operand}" out.`);
  }
  const { planTransport } = await import('../../scaffold/add-transport.ts');
  return { ...(await planTransport(project, transport, context.host)), words: [] };
}

async function decideAddon(id: string, options: AddonOptions, request: Request): Promise<Decision> {
  const { project, operand, ask, context } = request;
  for (const addon of addonsFor(project, [id])) {
    if (operand !== undefined) {
      const flag = addon.flags?.find(({ operand }) => operand);
      if (!flag) throw usageError('usage', `add ${id} takes no name.`, `Leave "${operand}" out.`);
      options[optionKey(flag.name)] = operand;
    }
    if (addon.repeatable || !project.addons.includes(id)) await ask?.forAddon(addon, options);
  }
  const extension = await planAddon(project, id, options, ask?.working() ?? context);
  return { ...extension, words: addonWords(options) };
}

function changesSection({ created, updated }: Addition, dryRun?: boolean): Section {
  const lines = [
    ...created.map((path) => `${style.green('+')} ${printable(path)}`),
    ...updated.map((path) => `${style.yellow('~')} ${printable(path)}`),
  ];
  const count = counted(lines.length, 'file');
  if (lines.length === 0) return { heading: 'Nothing to change', lines };
  return { heading: `${dryRun ? 'Would write' : 'Wrote'} ${count}`, lines };
}
