import { decodeEntry } from '../agents/decode.ts';
import { objectAt, typeOf, wordsAt } from '../agents/fields.ts';
import { folderVariablesIn } from '../agents/folder-variables.ts';
import { anyToolFilter, RESTRICTING, unreadFields } from '../agents/other-fields.ts';
import { AGENTS } from '../agents/registry.ts';
import { patternIn } from '../agents/tool-filter.ts';
import type { Dialect } from '../agents/types.ts';
import { isObject, verbatimText } from '../config/tree.ts';
import type { Json, JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { ServerSpec } from '../core/server.ts';
import { Answers } from './answers.ts';
import { mixAgents, rankAgents } from './snippet-dialect.ts';
import { Placeholders } from './snippet-placeholders.ts';
import { badSnippet } from './snippet-text.ts';
import { ValueReader } from './snippet-values.ts';
import type { SourceRequest } from './types.ts';

export interface PastedEntry {
  /** Empty where the snippet gives none. */
  name: string;
  entry: JsonObject;
  /** The key of the map that held it, which says whose dialect it is. */
  key?: string;
  /** VS Code's `inputs`, from beside the map. */
  inputs?: Json[];
}

export interface PastedServer {
  spec: ServerSpec;
  notes: string[];
  answers: Answers;
}

const unique = <T>(items: (T | undefined)[]): T[] => [...new Set(items.flatMap((it) => it ?? []))];
const DIALECTS = AGENTS.map(({ dialect }) => dialect);
const COMMAND_FIELDS = unique(DIALECTS.map(({ stdio }) => stdio.field));
const URL_FIELDS = unique(DIALECTS.map(({ http }) => http?.field));
const NESTING_FIELDS = unique(DIALECTS.map(({ nestedIn }) => nestedIn));

/** The entry on one level, without nulls, and with two spellings that agents have since dropped. */
export function flatten({ transportType, ...entry }: JsonObject): JsonObject {
  const flat: Record<string, Json | undefined> = { type: transportType, ...entry };
  for (const field of NESTING_FIELDS) {
    if (isObject(entry[field])) Object.assign(flat, { [field]: null }, entry[field]);
  }
  if (isObject(entry.command)) {
    // Zed's `command: { path, args, env }`.
    const { path, ...rest } = entry.command;
    Object.assign(flat, rest, { command: path });
  }
  return Object.fromEntries(Object.entries(flat).filter(([, it]) => it != null)) as JsonObject;
}

export function isEntry(value: Json | undefined): value is JsonObject {
  if (!isObject(value)) return false;
  const flat = flatten(value);
  const isText = (field: string): boolean => typeof flat[field] === 'string';
  return (
    COMMAND_FIELDS.some((it) => isText(it) || Array.isArray(flat[it])) || URL_FIELDS.some(isText)
  );
}

export function readEntry(pasted: PastedEntry, request: SourceRequest): PastedServer {
  const name = pasted.name || 'server';
  const entry = flatten(pasted.entry);
  const { agent, likeliest } = mixAgents(rankAgents(pasted.entry, pasted.key), entry);
  checkShapes(name, entry, agent.dialect);
  const decoded = decodeEntry(agent, entry);
  if (!decoded) throw badSnippet(`${name} has neither a command nor a url.`);

  const answers = new Answers(request, name);
  const reader = new ValueReader(
    name,
    likeliest,
    request,
    new Placeholders(name, request, answers, pasted.inputs),
  );
  const read =
    decoded.transport === 'stdio'
      ? reader.program(decoded)
      : reader.remote(decoded, String(typeOf(agent.dialect, entry)));
  const tools = anyToolFilter(entry);
  const spec: ServerSpec = { ...read, ...(tools && { tools }) };
  if (folderVariablesIn(spec).length > 0) spec.folderVariables = true;

  const unread = unreadFields(agent, entry, spec).filter((field) => field !== 'description');
  const restricting = unread.find((field) => RESTRICTING.test(field)) ?? patternIn(tools);
  if (restricting) {
    throw new CodedError(
      'not-portable',
      `"${restricting}" restricts ${name}, and cannot be carried over.`,
      {
        hint: 'Paste the entry into its own agent, or take that field out to register it unrestricted.',
      },
    );
  }
  const leftOut = `Left out of ${name}, as agents differ on them: ${unread.join(', ')}.`;
  return { spec, answers, notes: [...answers.notes, ...(unread.length > 0 ? [leftOut] : [])] };
}

/** An agent's own file is decoded leniently, but what is pasted must lose nothing in silence. */
function checkShapes(name: string, entry: JsonObject, { stdio, env, headers }: Dialect): void {
  const wrong = (field: string, problem: string): Error =>
    badSnippet(`"${field}" of ${name} must ${problem}.`);
  const requireTexts = (field: string, values: Json[]): void => {
    const isText = (it: Json): boolean => typeof it !== 'object' || verbatimText(it) !== undefined;
    if (!values.every(isText)) throw wrong(field, 'hold only text');
  };
  if (stdio.field in entry) {
    if (!Array.isArray(entry.args ?? [])) throw wrong('args', 'be a list');
    requireTexts('args', wordsAt(entry, stdio.field) as Json[]);
  }
  for (const path of [[env], headers]) {
    const field = path.at(-1) ?? '';
    const map = objectAt(entry, path.slice(0, -1))[field] ?? {};
    if (!isObject(map)) throw wrong(field, 'be a map');
    requireTexts(field, Object.values(map));
  }
}
