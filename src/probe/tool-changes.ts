import { groupBy } from '../core/group-by.ts';
import { isObject } from '../core/objects.ts';
import { counted, listOf } from '../core/text.ts';
import type { ToolChange } from '../core/tool-change.ts';
import type { Redactor } from '../secrets/redactor.ts';
import type { Tool } from './protocol.ts';

const DIALECT = /^https?:\/\/json-schema\.org\/[\w/#-]{1,30}$/;
const LONGEST_SHOWN = 1000;
/** Their order means nothing. */
const SETS = /^(required|enum|type)$/;
const ORDER = ['', 'description', 'inputSchema', 'annotations', 'outputSchema', 'title'];
const PARTS: Record<string, string> = { inputSchema: 'arguments', outputSchema: 'output' };
/** Long enough for a label, and too short for an instruction. */
const USUAL_TITLE = /^[\w ]{1,40}$/;

/** All of each tool that a model or an agent acts on, with the server's credentials hidden. */
export function definitionsOf(tools: Tool[], redactor: Redactor): Tool[] {
  const definitions = tools.map(
    ({ name, title, description, annotations = {}, inputSchema, outputSchema }) => ({
      ...{ name, title, description, annotations, inputSchema, outputSchema },
    }),
  );
  const hide = (key: string, value: unknown): unknown => {
    if (typeof value !== 'string') return value;
    // It comes and goes with the server's schema library.
    return key === '$schema' && DIALECT.test(value) ? undefined : redactor.prose(value);
  };
  return JSON.parse(JSON.stringify(definitions, hide));
}

/** Every difference between two lists of definitions. */
export function toolChanges(before: Tool[], after: Tool[]): ToolChange[] {
  const [olds, news] = [byName(before), byName(after)];
  return [...new Set([...news.keys(), ...olds.keys()])].flatMap((tool) => {
    const [was = [], is = []] = [olds.get(tool), news.get(tool)];
    // A second tool under the same name must not pass unseen.
    return (was.length > is.length ? was : is)
      .flatMap((_, at) => differences(was[at], is[at], []))
      .map((change) => ({ tool, ...change }));
  });
}

function byName(tools: Tool[]): Map<string, Tool[]> {
  return new Map(groupBy(tools, ({ name }) => name).map((group) => [group[0].name, group]));
}

function differences(before: unknown, after: unknown, path: string[]): Omit<ToolChange, 'tool'>[] {
  if (isObject(before) && isObject(after)) {
    const own = (from: Record<string, unknown>, key: string): unknown =>
      Object.hasOwn(from, key) ? from[key] : undefined;
    return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
      differences(own(before, key), own(after, key), [...path, key]),
    );
  }
  if (Array.isArray(before) && Array.isArray(after) && !SETS.test(path.at(-1) ?? '')) {
    const longer = before.length > after.length ? before : after;
    return longer.flatMap((_, at) => differences(before[at], after[at], [...path, `${at}`]));
  }
  const textOf = (value: unknown): string =>
    JSON.stringify(Array.isArray(value) ? value.toSorted() : value);
  return textOf(before) === textOf(after) ? [] : [{ path, before, after }];
}

/** The changes as lines, the weightiest first. What several tools have in common is said once. */
export function describeChanges(changes: ToolChange[]): string[] {
  const rank = ({ path: [part] }: ToolChange): number => ORDER.indexOf(part ?? '');
  const sorted = changes.toSorted((one, other) => rank(one) - rank(other));
  const lines = groupBy(sorted, ({ tool, path }) =>
    JSON.stringify([tool, path[0] === 'annotations' || path]),
  ).flatMap((group) => {
    const [{ tool, path }] = group;
    const texts = path[0] === 'annotations' ? [describeHints(group)] : group.map(describe);
    return texts.map((text) => ({ tool, text }));
  });
  return groupBy(lines, ({ text }) => text).map(
    (alike) =>
      `${listOf(
        alike.map(({ tool }) => tool),
        20,
      )}: ${alike[0].text}`,
  );
}

function describeHints(changes: ToolChange[]): string {
  const hints = changes.map(({ path, before, after }) => {
    const was = before === undefined ? '' : ` (was ${shown(before)})`;
    return `${path.slice(1).join('.')} ${after === undefined ? 'unset' : shown(after)}${was}`;
  });
  return `annotations now ${hints.join(', ')}`;
}

function describe({ path, before, after }: ToolChange): string {
  const [part, ...rest] = path;
  if (part === undefined) {
    if (!isObject(after)) return 'removed';
    return after.description ? `new tool, ${shown(after.description)}` : 'new tool';
  }
  const isArgument = part === 'inputSchema' && rest[0] === 'properties' && rest.length > 1;
  const inside = rest.filter((step, at) => step !== 'properties' || at === rest.length - 1);
  const subject = `${isArgument ? 'argument' : (PARTS[part] ?? part)} ${inside.join('.')}`.trim();
  if (after === undefined) return `${subject} removed`;
  if (part === 'title' && USUAL_TITLE.test(`${after}`)) return 'new title';
  if (before === undefined && subject === 'output') return 'output schema added';
  if (before === undefined) return `${subject} added, ${shown(after)}`;
  return `${subject} ${rewording(before, after) ?? `was ${shown(before)}, now ${shown(after)}`}`;
}

/** For a text of which some sentences stay: only those that go and come. */
function rewording(before: unknown, after: unknown): string | undefined {
  if (typeof before !== 'string' || typeof after !== 'string') return undefined;
  const [olds, news] = [before, after].map((text) => new Set(text.split(/(?<=[.!?])\s+|\n\s*/)));
  const only = (some?: Set<string>, others?: Set<string>): string[] =>
    [...(some ?? [])].filter((sentence) => !others?.has(sentence));
  const [gone, come] = [only(olds, news), only(news, olds)];
  if (gone.length === olds?.size || gone.length + come.length === 0) return undefined;
  const parts = [
    ...(gone.length > 0 ? [`loses ${shown(gone.join(' '))}`] : []),
    ...(come.length > 0 ? [`gains ${shown(come.join(' '))}`] : []),
  ];
  return parts.join(', and ');
}

/** Characters that a model reads and a terminal does not show are spelled out. */
function shown(value: unknown): string {
  const text = JSON.stringify(value).replace(
    /\p{Cf}/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
  const more = text.length - LONGEST_SHOWN;
  const rest = `… (and ${counted(more, 'character')} more, which --json shows)`;
  return more > 0 ? text.slice(0, LONGEST_SHOWN) + rest : text;
}
