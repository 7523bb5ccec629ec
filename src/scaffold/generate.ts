import { join } from 'node:path';
import type { Context } from '../core/host.ts';
import { findUpward } from '../core/project.ts';
import { startGit } from './git.ts';
import { slug } from './identity.ts';
import { type ProjectPlan, planProject } from './plan.ts';
import { isPythonToolchain, TOOLCHAINS, type ToolchainId } from './toolchains.ts';
import type { ProjectOptions } from './types.ts';
import { removingLeftovers, snapshot, writeFiles } from './write.ts';

export interface GenerateOptions extends ProjectOptions {
  /** Installs dependencies. Default: true, or false for a team's template. */
  install?: boolean;
  /** Builds after installing. Default: true. */
  build?: boolean;
  /** Starts a git repository, unless the folder is inside one. Default: true. */
  git?: boolean;
  /** Computes the files and writes nothing. */
  dryRun?: boolean;
}

export interface GeneratedProject {
  root: string;
  name: string;
  description: string;
  /** For a team's template, the one of ours that it is built on, if any. */
  template?: string;
  addons: string[];
  ci: string;
  packageManager: ToolchainId;
  /** From the root, sorted. What the package manager writes is not listed. */
  files: string[];
  installed: boolean;
  notes: string[];
}

/** Creates a project. If it fails or is cancelled, the folder is left as it was found. */
export async function generateProject(
  options: GenerateOptions,
  context: Context,
): Promise<GeneratedProject> {
  const plan = await planProject(options, context);
  const { root, files, foreign, workspace } = plan;
  const { title: _, member: __, ...choices } = plan.choices;
  const install = options.install ?? !foreign;
  const repository = findUpward(root, '.git');
  const notes = [...plan.notes, ...joining(plan), ...cautions(plan, repository)];
  if (foreign && options.install === undefined) {
    notes.push(
      "Dependencies were not installed, as that runs the template's code. Read it first, or pass --install next time.",
    );
  }

  context.signal?.throwIfAborted();
  if (!options.dryRun) {
    const lockFile = workspace && join(workspace.root, TOOLCHAINS[choices.packageManager].lockfile);
    const restore = snapshot(lockFile ? [lockFile] : []);
    const startsGit = options.git !== false && !repository && !workspace;
    await writeFiles(root, [...files, ...(workspace?.files ?? [])], () =>
      removingLeftovers(root, async () => {
        if (startsGit) notes.push(...(await startGit(root, context)));
        if (install) await installAndBuild(plan, options.build ?? true, context);
        context.signal?.throwIfAborted();
      }),
    ).catch((error) => {
      restore();
      throw error;
    });
  }
  const installed = install && !options.dryRun;
  return { root, ...choices, files: files.map(({ path }) => path), installed, notes };
}

function joining({ workspace }: ProjectPlan): string[] {
  if (!workspace) return [];
  const { root, packageManager, files } = workspace;
  const edited = files.map(({ path }) => ` That takes an edit to ${path}.`).join('');
  return [`It is a member of the ${packageManager} workspace ${root}.${edited}`];
}

/** What will surprise the owner later, because of the project's name or place. */
function cautions({ root, choices }: ProjectPlan, repository: string | undefined): string[] {
  const { title, name, ci, template } = choices;
  return [
    !slug(title) &&
      `Agents take only ASCII names, so they will know this server as ${name}. --name sets another.`,
    repository &&
      repository !== root &&
      ci !== 'none' &&
      `The pipeline runs only from a repository's root, and this one is ${repository}.`,
    template &&
      template !== 'python' &&
      /[#?]/.test(root) &&
      'Vitest cannot run in a path that holds # or ?. Move the project before running its tests.',
  ].filter((note) => typeof note === 'string');
}

async function installAndBuild(
  plan: ProjectPlan,
  builds: boolean,
  context: Context,
): Promise<void> {
  const { packageManager, template } = plan.choices;
  const { installDependencies, build } = await import('./dependencies.ts');
  await installDependencies(plan.root, packageManager, context);
  if (builds && template && !isPythonToolchain(packageManager))
    await build(plan.root, packageManager, context);
}
