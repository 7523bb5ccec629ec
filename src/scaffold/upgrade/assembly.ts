import { parse as parseToml } from 'smol-toml';
import { toJson } from '../../config/tree.ts';
import type { JsonObject } from '../../config/types.ts';
import { hasFeature, type Project } from '../../core/project.ts';
import { combine, fragmentsIn, groupByPath, type Piece } from '../assemble.ts';
import { byPath, textOf } from '../files.ts';
import { joinFragments } from '../merge.ts';
import { layerPieces } from '../template-parts.ts';
import { type Choices, variablesFor } from '../variables.ts';
import { REVISION } from './behaviour.ts';
import {
  digestOf,
  type GenerationRecord,
  lineDigests,
  RECORD_FORMAT,
  type RecordedChoices,
} from './record.ts';

/** The examples that a project starts with. They are their owner's from the first day. */
const SAMPLE =
  /^skill\/|\/(tools|resources|prompts|contracts?)\/|\/error-codes\.ts$|\/test_orders_/;
const ATTRIBUTE_LINE = /^\/(\S+) (-?)linguist-generated\b/gm;

export type Kind = Pick<Project, 'template' | 'transports' | 'addons'>;

/** All that one release writes into one project, other than what add-ons compute. */
export interface Assembly {
  record: GenerationRecord;
  pieces: Piece[];
  contents: Map<string, string | Uint8Array>;
}

/** A set of templates. */
export interface Release {
  piecesFor: typeof layerPieces;
  revision: number;
  /** Given the project's .gitattributes. */
  isPlumbing(path: string, attributes: string): boolean;
}

const THIS_RELEASE: Release = {
  piecesFor: layerPieces,
  revision: REVISION,
  // What is marked as generated for code review is what an upgrade replaces. The last line wins.
  isPlumbing(path: string, attributes: string): boolean {
    const last = [...attributes.matchAll(ATTRIBUTE_LINE)].findLast(([, pattern = '']) =>
      pattern.endsWith('/**') ? path.startsWith(pattern.slice(0, -2)) : path === pattern,
    );
    return last?.[2] === '';
  },
};

export function recordedChoices(choices: Choices, pipelines: string[]): RecordedChoices {
  const { template, transports: _, addons: __, ci: ___, ...rest } = choices;
  const python = template && hasFeature({ template }, 'python');
  return {
    ...rest,
    ...(python && { module: variablesFor(choices).module }),
    pipelines: pipelineList(pipelines),
  };
}

export function assemblyFor(
  { template, transports, addons }: Kind,
  recorded: RecordedChoices,
  { piecesFor, revision, isPlumbing } = THIS_RELEASE,
): Assembly {
  const { pipelines, ...rest } = recorded;
  const choices: Choices = { ...rest, template, transports, addons: addons.toSorted(), ci: 'none' };
  const pieces = [
    ...piecesFor(choices),
    ...pipelines.flatMap((ci) => piecesFor({ ...choices, ci }, choices)),
  ];
  const fromAddons = new Set(
    piecesFor(choices, { ...choices, addons: [] }).map(({ path }) => path),
  );
  const groups = groupByPath(pieces.toSorted(byPath));
  const contents = new Map(
    [...groups].map(([path, group]) => [path, combine(path, group).content]),
  );
  const attributes = textOf(contents.get('.gitattributes') ?? '');

  const record: GenerationRecord = {
    format: RECORD_FORMAT,
    revision,
    choices: recorded,
    plumbing: {},
    starters: {},
    sections: {},
    settings: {},
  };
  for (const [path, content] of contents) {
    const group = groups.get(path) ?? [];
    if (group[0]?.kind === 'fragment') {
      const digests = fragmentsIn(group)
        .filter(({ text }) => text.trim())
        .map(({ order, text }) => [order, lineDigests(sectionLines(path, text)).join(' ')]);
      record.sections[path] = Object.fromEntries(digests);
    } else if (group[0]?.kind === 'part') record.settings[path] = JSON.parse(textOf(content));
    else if (path === 'pyproject.toml') {
      record.settings[path] = toJson(parseToml(textOf(content))) as JsonObject;
    } else if (isPlumbing(path, attributes)) record.plumbing[path] = digestOf(content);
    else if (fromAddons.has(path) || !SAMPLE.test(path)) record.starters[path] = digestOf(content);
  }
  return { record, pieces, contents };
}

/** The record of the same project with these add-ons, and with one more pipeline. */
export function extendedRecord(
  { choices }: GenerationRecord,
  kind: Kind,
  ci = 'none',
): GenerationRecord {
  return assemblyFor(kind, { ...choices, pipelines: pipelineList([...choices.pipelines, ci]) })
    .record;
}

function pipelineList(ids: string[]): string[] {
  return [...new Set(ids)].filter((id) => id !== 'none').sort();
}

export function sectionLines(path: string, text: string): string[] {
  return joinFragments(path, [text]).slice(0, -1).split('\n');
}
