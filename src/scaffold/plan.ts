import { readdirSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import ourPackage from '../../package.json' with { type: 'json' };
import { CodedError, systemCode, usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import type { Base, TemplateId } from '../core/project.ts';
import { envFileWithKey } from './api-key.ts';
import { assemble } from './assemble.ts';
import { addonsFor, CI_IDS, choose, DEFAULT_CI, DEFAULT_TEMPLATE } from './catalog.ts';
import { byPath, type GeneratedFile, textOf } from './files.ts';
import { identityFor } from './identity.ts';
import { computedPieces, layerPieces, manifestPiece } from './template-parts.ts';
import { templateSource } from './template-source.ts';
import { defaultToolchain, type ToolchainId, toolchainsFor } from './toolchains.ts';
import type { Draft, ProjectOptions } from './types.ts';
import { assemblyFor, recordedChoices } from './upgrade/assembly.ts';
import { recordFile } from './upgrade/record.ts';
import type { Choices } from './variables.ts';
import { type Workspace, workspaceAround } from './workspace.ts';

export interface ProjectPlan extends Draft {
  root: string;
  /** The template is not one of ours, so nothing in it runs unasked. */
  foreign: boolean;
  workspace?: Workspace;
}

/** An empty repository or a folder that Finder has opened still counts as empty. */
const HARMLESS = new Set(['.git', '.DS_Store', 'Thumbs.db']);

/** Why a project cannot go there, if it cannot. */
export function folderProblem(root: string): string | undefined {
  try {
    return readdirSync(root).some((name) => !HARMLESS.has(name)) ? 'is not empty' : undefined;
  } catch (error) {
    const code = systemCode(error);
    if (code === 'ENOENT') return undefined;
    return code === 'ENOTDIR' ? 'is a file, or is inside one' : `cannot be used (${code})`;
  }
}

export function assertEmptyFolder(root: string): void {
  const problem = folderProblem(root);
  if (!problem) return;
  throw new CodedError('folder-not-empty', `${root} ${problem}.`, {
    hint: 'Name a new or empty folder. To extend a generated project, use create-mcp-server add.',
  });
}

function chooseToolchain(typed: string, python: boolean): ToolchainId {
  const choices = toolchainsFor(python);
  if (!toolchainsFor(!python).some((id) => id === typed)) {
    return choose('package manager', typed, choices);
  }
  throw usageError(
    'unknown-package-manager',
    `${typed} cannot install a ${python ? 'Python' : 'TypeScript'} project.`,
    `Choose from: ${choices.join(', ')}.`,
  );
}

function requireManagerOf(workspace: Workspace, { packageManager }: ProjectOptions): void {
  if (!packageManager || packageManager === workspace.packageManager) return;
  throw usageError(
    'wrong-package-manager',
    `The project joins the workspace ${workspace.root}, which uses ${workspace.packageManager}.`,
    'Leave --package-manager out, or create the project outside that workspace.',
  );
}

/** Checks every option and computes every file. It writes nothing. */
export async function planProject(options: ProjectOptions, context: Context): Promise<ProjectPlan> {
  const { host } = context;
  const root = resolve(host.cwd, options.directory);
  const source = templateSource(options.template ?? DEFAULT_TEMPLATE, host);
  const foreign = source.kind !== 'ours';
  assertEmptyFolder(root);
  const identity = identityFor(basename(root), options);
  // A team's template brings its own package manager's files, and Python has no place in one.
  const mayJoin = source.kind === 'ours' && source.id !== 'python';
  const workspace = mayJoin ? await workspaceAround(root, host) : undefined;
  if (workspace) requireManagerOf(workspace, options);
  const ci = choose('pipeline', options.ci ?? (foreign || workspace ? 'none' : DEFAULT_CI), CI_IDS);
  const choicesFor = ({ template, transports }: Partial<Base>, python: boolean): Choices => ({
    ...identity,
    template,
    ...(transports && { transports }),
    addons: template
      ? addonsFor({ template, transports }, options.addons ?? []).map(({ id }) => id)
      : [],
    ci,
    packageManager: chooseToolchain(
      options.packageManager ?? workspace?.packageManager ?? defaultToolchain(python, host),
      python,
    ),
    ...(workspace && { member: workspace.member }),
  });

  const draft = foreign
    ? await (await import('./team-plan.ts')).draftFromTeamTemplate(
        source,
        options,
        choicesFor,
        context,
      )
    : await draftFromLayers(
        source.id,
        choicesFor({ template: source.id }, source.id === 'python'),
        options,
        context,
      );
  const files = [...draft.files, ...keyFile(draft.files)].sort(byPath);
  return { ...draft, files, root, foreign, workspace };
}

async function draftFromLayers(
  template: TemplateId,
  choices: Choices,
  { addonOptions = {} }: ProjectOptions,
  context: Context,
): Promise<Draft> {
  const target = { name: choices.name, template, read: (): undefined => undefined };
  const addons = addonsFor({ template }, choices.addons);
  const { pieces, notes } = await computedPieces(addons, addonOptions, target, context);
  const { packageManager } = choices;
  const manifest = manifestPiece({
    template,
    generator: ourPackage.version,
    packageManager,
    addons: [],
  });
  const { record } = assemblyFor({ ...choices, template }, recordedChoices(choices, [choices.ci]));
  const files = assemble([manifest, ...layerPieces(choices), ...pieces]);
  return { choices, files: [...files, recordFile(record)], notes };
}

function keyFile(files: GeneratedFile[]): GeneratedFile[] {
  const find = (name: string): GeneratedFile | undefined => files.find(({ path }) => path === name);
  return find('.env') ? [] : envFileWithKey((name) => textOf(find(name)?.content ?? ''));
}
