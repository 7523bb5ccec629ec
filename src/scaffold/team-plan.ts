import { usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { type Base, MANIFEST_FILE, SKILL_FILE, TRANSPORTS } from '../core/project.ts';
import { assemble, toPiece } from './assemble.ts';
import { addonsFor, TEMPLATE_IDS } from './catalog.ts';
import { extend } from './extend.ts';
import { type GeneratedFile, type ReadFile, textOf } from './files.ts';
import { readTeamTemplate } from './team-template.ts';
import { computedPieces, layerPieces } from './template-parts.ts';
import type { TemplateSource } from './template-source.ts';
import type { Draft, ProjectOptions } from './types.ts';
import { extendedRecord, type Kind, recordedChoices } from './upgrade/assembly.ts';
import { readRecord, recordFile } from './upgrade/record.ts';
import { type Choices, variablesFor } from './variables.ts';

/** Read as text, since the manifest may be a Handlebars file that is not JSON yet. */
function baseOf(files: GeneratedFile[]): Partial<Base> {
  const manifest = files.find(({ path }) => /^mcp-server\.(part\.)?json(\.hbs)?$/.test(path));
  const text = textOf(manifest?.content ?? '');
  const named = /"template"\s*:\s*"([\w-]+)"/.exec(text)?.[1];
  const listed = /"transports"\s*:\s*\[([^\]]*)/.exec(text)?.[1];
  return {
    template: TEMPLATE_IDS.find((id) => id === named),
    transports: listed ? TRANSPORTS.filter((id) => listed.includes(`"${id}"`)) : undefined,
  };
}

/** Two projects from such a template would meet in an agent under one name. */
function fixedNameNotes(sources: GeneratedFile[]): string[] {
  if (!sources.some(({ path }) => path === SKILL_FILE)) return [];
  return [
    `The server keeps the template's own name and description, as its ${SKILL_FILE} is not an .hbs file. Change them there.`,
  ];
}

const PLUMBING = /^src\/(mcp\/index\.ts|\w+\/mcp_support\/__init__\.py)$/;

/** The record of a template that has this release's plumbing, with what has joined it. */
function updatedRecord(read: ReadFile, choices: Choices & Kind): GeneratedFile | undefined {
  const before = readRecord(read, recordedChoices(choices, []).module);
  if (!before) return undefined;
  const { addons = [] } = JSON.parse(textOf(read(MANIFEST_FILE) ?? '{}'));
  const record = extendedRecord(before, { ...choices, addons }, choices.ci);
  const isCurrent = Object.entries(before.plumbing).every(
    ([path, digest]) => record.plumbing[path] === digest,
  );
  return isCurrent ? recordFile(record) : undefined;
}

/** A team's template, with our add-ons and pipeline joined to it as `add` would join them. */
export async function draftFromTeamTemplate(
  source: Exclude<TemplateSource, { kind: 'ours' }>,
  options: ProjectOptions,
  choicesFor: (base: Partial<Base>, python: boolean) => Choices,
  context: Context,
): Promise<Draft> {
  const sources = await readTeamTemplate(source, context);
  const base = baseOf(sources);
  const { template } = base;
  const python = sources.some(({ path }) => /^pyproject\.toml(\.hbs)?$/.test(path));
  const choices = choicesFor(base, template ? template === 'python' : python);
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
  const addons = addonsFor({ ...base, template }, choices.addons);
  const computed = await computedPieces(addons, options.addonOptions ?? {}, target, context);
  const ours = layerPieces(choices, { ...choices, addons: [], ci: 'none' }).map((piece) =>
    piece.kind === 'whole' ? { ...piece, ifExists: 'keep' as const } : piece,
  );
  const extension = await extend([...ours, ...computed.pieces], read);
  for (const { path, content, mode } of extension.files) files.set(path, { path, content, mode });
  const record = updatedRecord(read, { ...choices, template });
  if (record) files.set(record.path, record);
  const isBehind = !record && [...files.keys()].some((path) => PLUMBING.test(path));
  const notes = [
    ...fixedNameNotes(sources),
    ...(isBehind
      ? ['The template is from an earlier release. Run create-mcp-server upgrade in the project.']
      : []),
    ...computed.notes,
    ...extension.notes,
  ];
  return { choices, files: [...files.values()], notes };
}
