import { usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { MANIFEST_FILE, SKILL_FILE, type TemplateId } from '../core/project.ts';
import { assemble, toPiece } from './assemble.ts';
import { addonsFor, TEMPLATE_IDS } from './catalog.ts';
import { extend } from './extend.ts';
import { type GeneratedFile, textOf } from './files.ts';
import { readTeamTemplate } from './team-template.ts';
import { computedPieces, layerPieces } from './template-parts.ts';
import type { TemplateSource } from './template-source.ts';
import type { Draft, ProjectOptions } from './types.ts';
import { type Choices, variablesFor } from './variables.ts';

/** Read as text, since the manifest may be a Handlebars file that is not JSON yet. */
function baseOf(files: GeneratedFile[]): TemplateId | undefined {
  const manifest = files.find(({ path }) => /^mcp-server\.(part\.)?json(\.hbs)?$/.test(path));
  const named = /"template"\s*:\s*"([\w-]+)"/.exec(textOf(manifest?.content ?? ''))?.[1];
  return TEMPLATE_IDS.find((id) => id === named);
}

/** Two projects from such a template would meet in an agent under one name. */
function fixedNameNotes(sources: GeneratedFile[]): string[] {
  if (!sources.some(({ path }) => path === SKILL_FILE)) return [];
  return [
    `The server keeps the template's own name and description, as its ${SKILL_FILE} is not an .hbs file. Change them there.`,
  ];
}

/** A team's template, with our add-ons and pipeline joined to it as `add` would join them. */
export async function draftFromTeamTemplate(
  source: Exclude<TemplateSource, { kind: 'ours' }>,
  options: ProjectOptions,
  choicesFor: (template: TemplateId | undefined, python: boolean) => Choices,
  context: Context,
): Promise<Draft> {
  const sources = await readTeamTemplate(source, context);
  const template = baseOf(sources);
  const python = sources.some(({ path }) => /^pyproject\.toml(\.hbs)?$/.test(path));
  const choices = choicesFor(template, template ? template === 'python' : python);
  const variables = variablesFor(choices);
  const theirs = assemble(sources.map((file) => toPiece(file, variables)));

  if (!template) {
    const reason = `The template has no ${MANIFEST_FILE} that names the template it is built on`;
    if (options.addons?.length) {
      const hint = `Add one, such as {"template": "sdk"}, or leave --with out.`;
      throw usageError('addon-does-not-fit', `${reason}, so no add-on fits it.`, hint);
    }
    const notes = choices.ci === 'none' ? [] : [`${reason}, so our pipeline was not added.`];
    return { choices, files: theirs, notes };
  }

  const files = new Map(theirs.map((file) => [file.path, file]));
  const read = (path: string): Buffer | undefined => {
    const file = files.get(path);
    return file && Buffer.from(file.content);
  };
  const readText = (path: string): string | undefined => read(path)?.toString();
  const target = { name: choices.name, template, read: readText };
  const addons = addonsFor(template, choices.addons);
  const computed = await computedPieces(addons, options.addonOptions ?? {}, target, context);
  const ours = layerPieces(choices, { ...choices, addons: [], ci: 'none' }).map((piece) =>
    piece.kind === 'whole' ? { ...piece, ifExists: 'keep' as const } : piece,
  );
  const extension = await extend([...ours, ...computed.pieces], read);
  for (const { path, content, mode } of extension.files) files.set(path, { path, content, mode });
  const notes = [...fixedNameNotes(sources), ...computed.notes, ...extension.notes];
  return { choices, files: [...files.values()], notes };
}
