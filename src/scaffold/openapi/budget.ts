// What tools cost in an agent's context window, and how they are made to fit.

import { estimateTokens } from '../../core/tokens.ts';
import { jsonSchemaOf, type Schema } from '../schema-source.ts';
import { shortened } from './constraints.ts';
import { mapChildren } from './input.ts';
import { describeTool, type ToolPlan } from './tool.ts';
import { prose, sentences } from './words.ts';

export const DEFAULT_MAX_TOKENS = 20_000;
export const MOST_TOOLS = 100;

/** Mildest first. Every argument stays, with its type. `words` and `about` are in characters. */
const TRIMS = [
  { depth: 10, words: 200, about: 700 },
  { depth: 4, words: 140, about: 400 },
  { depth: 3, words: 100, about: 300 },
  { depth: 2, words: 80, about: 200 },
];
const MOST_NAMED_FIELDS = 30;

type Trim = (typeof TRIMS)[number];

export interface Listed {
  name: string;
  description: string;
  input: Schema;
}

export interface Fitted {
  tools: ToolPlan[];
  tokens: number;
  untrimmedTokens: number;
  trimmed: string[];
}

export function tokensOf(tools: Listed[]): number {
  const shown = tools.map(({ name, description, input }) => ({
    name,
    description,
    inputSchema: jsonSchemaOf(input),
  }));
  return estimateTokens(JSON.stringify(shown));
}

/** Trims the costliest tool, again and again, until all fit or none can give more. */
export function trimToFit(tools: ToolPlan[], limit: number): Fitted {
  const states = tools.map((tool) => ({ whole: tool, tool, level: 0, tokens: tokensOf([tool]) }));
  const total = (): number => states.reduce((sum, { tokens }) => sum + tokens, 0);
  const untrimmedTokens = total();
  while (total() > limit) {
    const open = states.filter(({ level }) => level < TRIMS.length);
    const [state] = open.sort((a, b) => b.tokens - a.tokens);
    if (!state) break;
    const tool = trimTool(state.whole, TRIMS[state.level++] as Trim);
    const tokens = tokensOf([tool]);
    if (tokens < state.tokens) Object.assign(state, { tool, tokens });
  }
  return {
    tools: states.map(({ tool }) => tool),
    tokens: total(),
    untrimmedTokens,
    trimmed: states.filter(({ tool, whole }) => tool !== whole).map(({ tool }) => tool.name),
  };
}

function trimTool(tool: ToolPlan, trim: Trim): ToolPlan {
  const input = trimSchema(tool.input, trim.depth, trim.words);
  return { ...tool, input, description: describeTool(tool.about, input, trim.about) };
}

/** An object below `depth` takes any fields, and names its own for the model. */
function trimSchema(schema: Schema, depth: number, words: number): Schema {
  const description = shortened(schema.description, words);
  const names = Object.keys(schema.properties ?? {});
  if (depth > 0 || names.length === 0) {
    const inner = mapChildren(schema, (child, field) =>
      trimSchema(child, field === undefined ? depth : depth - 1, words),
    );
    return { ...inner, description };
  }
  const { required = [], nullable } = schema;
  const ordered = [
    ...required.map((name) => `${name} (required)`),
    ...names.filter((name) => !required.includes(name)),
  ];
  const shown = ordered.slice(0, MOST_NAMED_FIELDS).map((name) => prose(name, 80));
  const fields = `Fields: ${shown.join(', ')}${ordered.length > shown.length ? ', …' : ''}`;
  return {
    type: 'object',
    nullable,
    additionalProperties: true,
    description: sentences(description, fields),
  };
}
