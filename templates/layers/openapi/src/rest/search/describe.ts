import { apiError } from '../errors.ts';
import { optionsOf } from '../input.ts';
import type { JsonSchema } from '../types.ts';
import { labelOf, type Operations } from './operations.ts';

/** About 3,000 tokens. */
const MOST_CHARACTERS = 12_000;
const DEPTHS = [4, 3, 2, 1];
/** For a description, where even the first level is too long. */
const BRIEF_CHARACTERS = 80;

export interface Described {
  name: string;
  request: string;
  readOnly: boolean;
  description: string;
  /** Of the operation's arguments, or of the field that was asked for. */
  schema: JsonSchema;
  note?: string;
}

/** An operation with its schema, down to the depth that fits. `field` opens a part of it. */
export async function describeOperation(
  operations: Operations,
  { operation: wanted, field }: { operation: string; field?: string },
): Promise<Described> {
  const operation = await operations.get(wanted);
  const { name, readOnly, description, input } = operation;
  const whole = field ? fieldOf(input, field) : input;
  const described = { name, request: labelOf(operation), readOnly, description };
  if (fits(whole)) return { ...described, schema: whole };
  const shallow = DEPTHS.map((depth) => folded(whole, depth)).find(fits);
  const note =
    (shallow ? '' : 'Descriptions are cut. ') +
    `To see a field in full, such as one marked "folded", give field: "${field ? `${field}.` : ''}NAME".`;
  return { ...described, schema: shallow ?? briefly(folded(whole, 1)), note };
}

function fits(schema: JsonSchema): boolean {
  return JSON.stringify(schema).length <= MOST_CHARACTERS;
}

function briefly(schema: JsonSchema): JsonSchema {
  const shorten = (key: string, value: unknown): unknown =>
    key === 'description' && typeof value === 'string' && value.length > BRIEF_CHARACTERS
      ? `${value.slice(0, BRIEF_CHARACTERS).replace(/\p{Cs}$/u, '')}…`
      : value;
  return JSON.parse(JSON.stringify(schema, shorten));
}

/** The objects that a value may be, or may be a list of. */
function objectsOf(schema: JsonSchema): JsonSchema[] {
  return optionsOf(schema).flatMap((option) => {
    const { items, additionalProperties: values, properties = {} } = option;
    const isMap = typeof values === 'object' && Object.keys(properties).length === 0;
    const inner = items ?? (isMap ? values : undefined);
    return inner ? objectsOf(inner) : option;
  });
}

/** `path` has dots between its names, and a name may hold a dot too. */
function fieldOf(schema: JsonSchema, path: string): JsonSchema {
  const fields = objectsOf(schema).flatMap(({ properties = {} }) => Object.entries(properties));
  const schemasOf = (wanted: string): JsonSchema => {
    const anyOf = fields.filter(([name]) => name === wanted).map(([, field]) => field);
    return anyOf.length > 1 ? { anyOf } : (anyOf[0] ?? {});
  };
  const names = [...new Set(fields.map(([name]) => name))];
  if (names.includes(path)) return schemasOf(path);
  const first = names.find((name) => path.startsWith(`${name}.`));
  if (first !== undefined) return fieldOf(schemasOf(first), path.slice(first.length + 1));
  throw apiError(
    'BAD_ARGUMENT',
    `There is no field ${JSON.stringify(path.slice(0, 200))} there. It has: ${names.join(', ') || 'none'}.`,
  );
}

function folded(schema: JsonSchema, depth: number): JsonSchema & { folded?: true } {
  const { type, description, anyOf, items, properties = {}, additionalProperties: rest } = schema;
  const fields = Object.entries(properties);
  if (depth === 0 && fields.length > 0) return { type, description, folded: true };
  return {
    ...schema,
    anyOf: anyOf?.map((option) => folded(option, depth)),
    items: items && folded(items, depth),
    properties:
      schema.properties &&
      Object.fromEntries(fields.map(([name, field]) => [name, folded(field, depth - 1)])),
    additionalProperties: typeof rest === 'object' ? folded(rest, depth) : rest,
  };
}
