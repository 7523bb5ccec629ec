import type { Schema } from '../mcp/index.ts';
import { ExactNumber, isTooLarge, JSON_NUMBER, LOST_DIGITS, survivesParsing } from './numbers.ts';
import type { JsonSchema } from './types.ts';

/** An imported id lists this beside `integer`, to tell the model that it may be a string. */
const DIGITS = '^-?[0-9]+$';
const LARGEST = Number.MAX_SAFE_INTEGER;

type Standard<Args> = Schema<Args>['~standard'];
type Path = string[];

/**
 * Lets each number in a tool's input be given as a string, which is how a result shows one that
 * is too long for JavaScript. `run` gets such a number as an `ExactNumber`, for `callApi` to send.
 */
export function exactNumbers<Args>(schema: Schema<Args>): Schema<Args> {
  const { version, vendor, jsonSchema, validate } = schema['~standard'];
  const input: Standard<Args>['jsonSchema']['input'] = (options) =>
    JSON.parse(JSON.stringify(jsonSchema.input(options), withoutSafeRange));
  let listed: JsonSchema | undefined;

  const check: Standard<Args>['validate'] = async (args) => {
    listed ??= input({ target: 'draft-2020-12' });
    const exact: [Path, ExactNumber][] = [];
    const rounded: Path[] = [];
    const plain = mapNumbers(args, [listed], [], (value, path) => {
      if (isTooLarge(value)) rounded.push(path);
      if (typeof value !== 'string' || !JSON_NUMBER.test(value)) return value;
      if (!survivesParsing(value)) exact.push([path, new ExactNumber(value)]);
      // The nearest number that a validator takes, so that limits are still checked.
      return Math.max(-LARGEST, Math.min(LARGEST, Number(value)));
    });
    const message = `${LOST_DIGITS}: give it as a string`;
    if (rounded.length > 0) return { issues: rounded.map((path) => ({ path, message })) };
    const checked = await validate(plain);
    if (!checked.issues) for (const [path, number] of exact) put(checked.value, path, number);
    return checked;
  };
  return {
    '~standard': { version, vendor, validate: check, jsonSchema: { ...jsonSchema, input } },
  };
}

/** Zod lists these limits on every integer. They cost tokens, and no longer hold. */
function withoutSafeRange(key: string, value: unknown): unknown {
  const isRange =
    (key === 'maximum' && value === LARGEST) || (key === 'minimum' && value === -LARGEST);
  return isRange ? undefined : value;
}

/** A copy of `value`, changed wherever `schemas` ask for a number and not for text. */
function mapNumbers(
  value: unknown,
  schemas: JsonSchema[],
  path: Path,
  change: (value: unknown, path: Path) => unknown,
): unknown {
  const options = schemas.flatMap(optionsOf);
  if (options.length === 0) return value;
  if (typeof value !== 'object' || value === null) {
    const types = options.flatMap(({ type, pattern }) =>
      pattern === DIGITS ? [] : (type ?? 'string'),
    );
    const isNumber = types.includes('integer') || types.includes('number');
    return isNumber && !types.includes('string') ? change(value, path) : value;
  }
  const inner = (part: unknown, key: string, found: JsonSchema[]): unknown =>
    mapNumbers(part, found, [...path, key], change);
  if (Array.isArray(value)) {
    const items = options.flatMap((option) => option.items ?? []);
    return value.map((item, index) => inner(item, String(index), items));
  }
  const fields = Object.entries(value).map(([key, field]) => [
    key,
    inner(field, key, fieldSchemas(options, key)),
  ]);
  return Object.fromEntries(fields);
}

export function optionsOf(schema: JsonSchema): JsonSchema[] {
  return schema.anyOf?.flatMap(optionsOf) ?? [schema];
}

function fieldSchemas(options: JsonSchema[], key: string): JsonSchema[] {
  const declared = options.flatMap(({ properties = {} }) =>
    Object.hasOwn(properties, key) ? (properties[key] ?? []) : [],
  );
  if (declared.length > 0) return declared;
  return options.flatMap(({ additionalProperties: rest }) =>
    typeof rest === 'object' ? rest : [],
  );
}

function put(target: unknown, [key = '', ...rest]: Path, value: unknown): void {
  if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key)) return;
  if (rest.length > 0) put(Reflect.get(target, key), rest, value);
  else Object.defineProperty(target, key, { value });
}
