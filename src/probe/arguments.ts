import { type CodedError, usageError } from '../core/errors.ts';
import { isObject } from '../core/objects.ts';
import { suggest } from '../core/suggest.ts';
import { clip, quote, quotedList } from './findings.ts';
import { type Fields, fieldsOf, parseJson, stringOf, type Tool } from './protocol.ts';
import { choicesOf, describeType, propertiesOf, requiredOf, variantsOf } from './schema.ts';

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const INTEGER = /^[-+]?\d+$/;

export interface Parameter {
  name: string;
  type: string;
  required: boolean;
  default?: unknown;
  description: string;
}

/** The schemas of the arguments, including those of each alternative at the top level. */
function schemasOf({ inputSchema }: Tool): Map<string, unknown> {
  const variants = variantsOf(inputSchema, inputSchema);
  return new Map(variants.flatMap((variant) => Object.entries(propertiesOf(variant))));
}

export function parametersOf(tool: Tool): Parameter[] {
  const required = new Set(requiredOf(tool.inputSchema));
  return [...schemasOf(tool)].map(([name, schema]) => ({
    name,
    type: clip(describeType(schema, tool.inputSchema), 80),
    required: required.has(name),
    default: fieldsOf(schema).default,
    description: stringOf(fieldsOf(schema).description),
  }));
}

export function parseArguments(json: string, flag: string): Fields {
  const args = parseJson(json);
  if (isObject(args)) {
    refuseRounding(json, flag);
    return args;
  }
  const hint = `Give one JSON object, quoted for your shell, such as '{"sku": "1001"}'.`;
  throw usageError('bad-arguments', `${flag} does not hold a JSON object.`, hint);
}

/** Digits that a double cannot hold would reach the tool as another number, such as another id. */
function refuseRounding(json: string, where: string): void {
  const tokens = json.match(/"(?:[^"\\]|\\.)*"|[\d.e+-]+/gi) ?? [];
  const large = tokens.find((token) => INTEGER.test(token) && !Number.isSafeInteger(Number(token)));
  if (!large) return;
  const hint = 'Send it as a string, if the tool takes one.';
  throw wrong(`${where} holds ${clip(large, 40)}, which is too large to send exactly.`, hint);
}

/** Converts `key=value` words by the tool's schema. A key that is repeated makes a list. */
export function convertPairs(tool: Tool, pairs: readonly string[]): Fields {
  const schemas = schemasOf(tool);
  const { additionalProperties, patternProperties } = fieldsOf(tool.inputSchema);
  const open = additionalProperties ?? (patternProperties || schemas.size === 0);
  const texts = new Map<string, string[]>();
  for (const pair of pairs) {
    const [, name, text = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!name) throw wrong(`${quote(clip(pair, 40))} is not key=value.`, 'Write it like sku=1001.');
    if (!schemas.has(name) && !open) {
      const hint = schemas.size > 0 ? suggest(name, [...schemas.keys()]) : 'It takes none.';
      throw wrong(`${quote(tool.name)} has no argument ${quote(name)}.`, hint);
    }
    texts.set(name, [...(texts.get(name) ?? []), text]);
  }
  const entries = [...texts].map(([name, given]) => {
    const schema = schemas.get(name) ?? additionalProperties;
    const value = convert(given, schema, tool.inputSchema);
    const isText = [value].flat().every((item, index) => item === given[index]);
    if (!isText) refuseRounding(given.join(' '), `The argument ${quote(name)}`);
    if (value !== undefined) return [name, value];
    const type = clip(describeType(schema, tool.inputSchema), 80);
    const hint = given.length > 1 ? 'Give it once.' : 'Correct it, or pass it as JSON in --args.';
    throw wrong(`The argument ${quote(name)} takes ${type}, and its value is not that.`, hint);
  });
  return Object.fromEntries(entries);
}

export function requireArguments(tool: Tool, args: Fields): void {
  const missing = requiredOf(tool.inputSchema).filter((name) => !Object.hasOwn(args, name));
  if (missing.length === 0) return;
  const example = missing.map((name) => `${name}=...`).join(' ');
  throw wrong(`${quote(tool.name)} needs ${quotedList(missing)}.`, `Add ${example}`);
}

function wrong(message: string, hint: string): CodedError {
  return usageError('bad-arguments', message, hint);
}

function convert(texts: string[], schema: unknown, root: unknown): unknown {
  const variants = variantsOf(schema, root);
  const whole = texts.length === 1 ? convertOne(texts[0] ?? '', variants) : undefined;
  const list = variants.find(({ type }) => type === 'array');
  if (whole !== undefined || !list || /^\s*\[/.test(texts[0] ?? '')) return whole;
  const items = texts.map((text) => convertOne(text, variantsOf(list.items, root)));
  return items.includes(undefined) ? undefined : items;
}

/** Where a string is allowed, text stays text: a code such as 007 is not a number. */
function convertOne(text: string, variants: Fields[]): unknown {
  const choices = variants.flatMap((variant) => choicesOf(variant) ?? []);
  if (choices.includes(text)) return text;
  const choice = choices.find((value) => JSON.stringify(value) === text);
  if (choice !== undefined) return choice;
  const types = new Set(variants.map(({ type }) => type));
  if (types.has('string')) return text;

  const value = NUMBER.test(text) && !types.has(undefined) ? Number(text) : parseJson(text);
  const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  const rounded = INTEGER.test(text) && !Number.isSafeInteger(value);
  const sound = value !== undefined && !rounded && (type !== 'number' || Number.isFinite(value));
  if (types.has(undefined)) return sound ? value : text;
  return sound && (types.has(type) || (types.has('integer') && Number.isInteger(value)))
    ? value
    : undefined;
}
