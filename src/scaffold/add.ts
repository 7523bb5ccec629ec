import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { usageError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { findUpward, hasFeature, MANIFEST_FILE, type Project } from '../core/project.ts';
import { lockingPackageManager } from '../system/package-manager.ts';
import type { AddonOptions } from './addon.ts';
import { addonsFor, type CiId } from './catalog.ts';
import { type Extension, extend } from './extend.ts';
import { type ReadFile, textOf } from './files.ts';
import { slug } from './identity.ts';
import { computedPieces, layerPieces } from './template-parts.ts';
import { defaultToolchain, TOOLCHAINS, type ToolchainId, toolchainsFor } from './toolchains.ts';
import type { Choices } from './variables.ts';
import { writeFiles } from './write.ts';

export interface Addition {
  root: string;
  created: string[];
  updated: string[];
  installed: boolean;
  notes: string[];
}

function readerOf({ root }: Project): ReadFile {
  return (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path)) : undefined);
}

/** The lock file tells the truth; the manifest covers a project that has not been installed. */
function toolchainOf(project: Project, host: Host): ToolchainId {
  const { root } = project;
  const python = hasFeature(project, 'python');
  const { packageManager } = JSON.parse(textOf(readFileSync(join(root, MANIFEST_FILE))));
  const locking = python
    ? existsSync(join(root, TOOLCHAINS.uv.lockfile)) && 'uv'
    : lockingPackageManager(root)?.name;
  const known = toolchainsFor(python).find((id) => id === (locking || packageManager));
  return known ?? defaultToolchain(python, host);
}

function choicesOf(project: Project, host: Host): Choices {
  const { name, description, template, addons, root } = project;
  const pipelines = { github: '.github/workflows/ci.yml', gitlab: '.gitlab-ci.yml' };
  const ci = Object.entries(pipelines).find(([, file]) => existsSync(join(root, file)))?.[0];
  const packageManager = toolchainOf(project, host);
  const identity = { title: name, name: slug(name), description };
  return { ...identity, template, addons, ci: ci ?? 'none', packageManager };
}

export async function planAddon(
  project: Project,
  id: string,
  options: AddonOptions,
  context: Context,
): Promise<Extension> {
  const { template } = project;
  const addons = addonsFor(template, [id]);
  const present = project.addons.includes(id);
  if (present && !addons[0]?.repeatable) {
    if (Object.keys(options).length > 0) {
      const message = `This project already has the ${id} add-on, so its flags would change nothing.`;
      throw usageError(
        'addon-present',
        message,
        "The project's README says where its settings are.",
      );
    }
    return { files: [], notes: [`This project already has the ${id} add-on.`] };
  }
  const earlier = choicesOf(project, context.host);
  const choices = present ? earlier : { ...earlier, addons: [...earlier.addons, id] };
  const read = readerOf(project);
  const readText = (path: string): string | undefined => {
    const bytes = read(path);
    return bytes && textOf(bytes);
  };
  const target = { name: choices.name, template, read: readText };
  const computed = await computedPieces(addons, options, target, context);
  const pieces = [...layerPieces(choices, earlier), ...computed.pieces];
  const { files, notes } = await extend(pieces, read, layerPieces(earlier));
  return { files, notes: [...computed.notes, ...notes] };
}

export function planPipeline(project: Project, ci: CiId, host: Host): Promise<Extension> {
  const earlier = { ...choicesOf(project, host), ci: 'none' };
  return extend(layerPieces({ ...earlier, ci }, earlier), readerOf(project), layerPieces(earlier));
}

/** Writes an addition and installs what it needs. If that fails, the project is as it was. */
export async function applyAddition(
  project: Project,
  { files, notes }: Extension,
  { install = true, dryRun }: { install?: boolean; dryRun?: boolean },
  context: Context,
): Promise<Addition> {
  const { root } = project;
  const toolchain = toolchainOf(project, context.host);
  const needsPackages = files.some(({ path }) => path === 'package.json');
  // A project that was never installed is left that way.
  const installed = needsPackages && install && !dryRun && !!findUpward(root, 'node_modules');
  context.signal?.throwIfAborted();
  if (!dryRun) {
    await writeFiles(root, files, async () => {
      if (!installed) return;
      const { installDependencies } = await import('./dependencies.ts');
      await installDependencies(root, toolchain, context);
    });
  }
  const pending = needsPackages && !installed && !dryRun;
  return {
    root,
    created: files.filter(({ before }) => !before).map(({ path }) => path),
    updated: files.filter(({ before }) => before).map(({ path }) => path),
    installed,
    notes: pending ? [...notes, `Run ${TOOLCHAINS[toolchain].install} for its packages.`] : notes,
  };
}
