import { usageError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { findUpward, type Project } from '../core/project.ts';
import type { AddonOptions } from './addon.ts';
import { addonsFor, type CiId } from './catalog.ts';
import { type Extension, extend } from './extend.ts';
import { textOf } from './files.ts';
import { choicesOf, readerOf, toolchainOf } from './project-choices.ts';
import { computedPieces, layerPieces } from './template-parts.ts';
import { TOOLCHAINS } from './toolchains.ts';
import { recordAfter } from './upgrade/status.ts';
import { writeFiles } from './write.ts';

export interface Addition {
  root: string;
  created: string[];
  updated: string[];
  installed: boolean;
  notes: string[];
}

export async function planAddon(
  project: Project,
  id: string,
  options: AddonOptions,
  context: Context,
): Promise<Extension> {
  const { template } = project;
  const addons = addonsFor(project, [id]);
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
  const record = recordAfter(project, context.host, { addons: choices.addons });
  const read = readerOf(project);
  const readText = (path: string): string | undefined => {
    const bytes = read(path);
    return bytes && textOf(bytes);
  };
  const target = { name: choices.name, template, read: readText };
  const computed = await computedPieces(addons, options, target, context);
  const pieces = [...layerPieces(choices, earlier), ...computed.pieces];
  const { files, notes } = await extend(pieces, read, layerPieces(earlier));
  return { files: [...files, ...record], notes: [...computed.notes, ...notes] };
}

export async function planPipeline(project: Project, ci: CiId, host: Host): Promise<Extension> {
  const earlier = { ...choicesOf(project, host), ci: 'none' };
  const record = recordAfter(project, host, { ci });
  const pieces = layerPieces({ ...earlier, ci }, earlier);
  const { files, notes } = await extend(pieces, readerOf(project), layerPieces(earlier));
  return { files: [...files, ...record], notes };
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
