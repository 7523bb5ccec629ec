import { itemsOf } from '../../core/objects.ts';
import { counted } from '../../core/text.ts';
import type { Scalar, Schema, SchemaType } from '../schema-source.ts';
import { type Node, textOf } from './description.ts';
import { prose, sentences } from './words.ts';

// Each function here reads `parts`: schemas that all apply to one value.

const TYPES: SchemaType[] = ['string', 'integer', 'number', 'boolean', 'array', 'object', 'null'];
const MOST_ENUM_VALUES = 300;
const SELF_EVIDENT_FORMAT = /^(u?int\d*|float|double)$/;

/** Where the facts that follow a description's prose begin. */
export const FACT =
  /(?<=^|[.!?…。] )(Deprecated\.|Format: |Matches \/|A multiple of |No item may|Default: |Give |Also takes |Has the same )/;

/** A larger number lost digits when the description was parsed. */
function isScalar(value: unknown): value is Scalar {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return value === null || ['string', 'boolean'].includes(typeof value);
}

function first(parts: Node[], keyword: string): unknown {
  return parts.find((part) => part[keyword] !== undefined)?.[keyword];
}

function isFile({ type, format, contentMediaType, contentEncoding }: Node): boolean {
  if (type === 'file' || format === 'binary' || contentEncoding === 'binary') return true;
  return Boolean(contentMediaType && !contentEncoding);
}

export function enumOf(parts: Node[], notes: Set<string>): Scalar[] | undefined {
  const lists = parts
    .map((part) => ('const' in part ? [part.const] : itemsOf(part.enum)))
    .filter((list) => list.length > 0);
  if (lists.length === 0) return undefined;
  if (lists.some((list) => list.length > MOST_ENUM_VALUES || !list.every(isScalar))) {
    notes.add('a long or structured list of allowed values is left to the API');
    return undefined;
  }
  const values = lists.reduce((kept, list) => {
    const shared = kept.filter((value) => list.includes(value));
    return shared.length > 0 ? shared : kept;
  });
  return [...new Set(values as Scalar[])];
}

/** The types that a value may have. None means any. */
export function typesOf(parts: Node[], values: Scalar[] | undefined): SchemaType[] {
  const declared = parts
    .filter((part) => part.type !== undefined)
    .map(({ type }) =>
      [type].flat().map((name) => (name === 'file' ? 'string' : (name ?? 'null'))),
    );
  const allows = (names: unknown[], type: SchemaType): boolean =>
    names.includes(type) || (type === 'integer' && names.includes('number'));
  let types =
    declared.length > 0
      ? TYPES.filter((type) => declared.every((names) => allows(names, type)))
      : impliedTypes(parts, values);
  if (types.includes('number')) types = types.filter((type) => type !== 'integer');
  const nullable = parts.some((part) => part.nullable === true || part['x-nullable'] === true);
  return nullable && types.length > 0 ? [...types, 'null'] : types;
}

function impliedTypes(parts: Node[], values: Scalar[] | undefined): SchemaType[] {
  if (values) return TYPES.filter((type) => values.some((value) => hasType(value, type)));
  if (first(parts, 'properties') ?? first(parts, 'additionalProperties')) return ['object'];
  if (parts.some(isFile)) return ['string'];
  return first(parts, 'items') ? ['array'] : [];
}

function hasType(value: Scalar, type: SchemaType): boolean {
  if (type === 'integer') return Number.isInteger(value);
  return value === null ? type === 'null' : typeof value === type;
}

export function constraintsOf(type: SchemaType, parts: Node[], values?: Scalar[]): Schema {
  if (type === 'null') return { type };
  if (values) {
    const own = values.filter((value) => hasType(value, type));
    // YAML reads the unquoted strings in `enum: [1, true]` as a number and a boolean.
    const isOnlyString = first(parts, 'type') === 'string' && type === 'string';
    const spelled = values.filter((value) => value !== null).map(String);
    return { type, enum: isOnlyString ? [...new Set(spelled)] : own };
  }
  const tightest = (pick: typeof Math.min, read: (part: Node) => unknown): number | undefined => {
    // A limit is sometimes written in quotes.
    const limits = parts.map((part) => Number.parseFloat(textOf(read(part))));
    const usable = limits.filter((limit) => Math.abs(limit) <= Number.MAX_SAFE_INTEGER);
    return usable.length > 0 ? pick(...usable) : undefined;
  };
  const count = (pick: typeof Math.min, keyword: string): number | undefined =>
    tightest(pick, (part) => /^\d+$/.test(textOf(part[keyword])) && part[keyword]);
  if (type === 'string') {
    const pattern = textOf(first(parts, 'pattern'));
    return {
      type,
      minLength: count(Math.max, 'minLength'),
      maxLength: count(Math.min, 'maxLength'),
      pattern: isPlainPattern(pattern) ? pattern : undefined,
      isFile: parts.some(isFile) || undefined,
    };
  }
  if (type === 'array') {
    return {
      type,
      minItems: count(Math.max, 'minItems'),
      maxItems: count(Math.min, 'maxItems'),
    };
  }
  if (type === 'boolean') return { type };
  const format = textOf(first(parts, 'format'));
  // Before OpenAPI 3.1, exclusiveMinimum and exclusiveMaximum are switches on the plain limits.
  return {
    type,
    isLong: format === '' ? undefined : /64|long|snowflake/i.test(format),
    minimum: tightest(Math.max, (part) => part.exclusiveMinimum !== true && part.minimum),
    maximum: tightest(Math.min, (part) => part.exclusiveMaximum !== true && part.maximum),
    exclusiveMinimum: tightest(Math.max, (part) =>
      part.exclusiveMinimum === true ? part.minimum : part.exclusiveMinimum,
    ),
    exclusiveMaximum: tightest(Math.min, (part) =>
      part.exclusiveMaximum === true ? part.maximum : part.exclusiveMaximum,
    ),
  };
}

/**
 * Whether a pattern is safe to run on the server. The others, in another dialect or with a
 * repeated group that could backtrack for hours, are told to the model and left to the API.
 */
function isPlainPattern(pattern: string): boolean {
  if (!/^[!-~]{1,200}$/.test(pattern) || /\)[*+{]|\\[\dckpPux]|\[\^?\]/.test(pattern)) return false;
  if (pattern.split(/[*+]|,\}/).length > 4) return false;
  try {
    return Boolean(new RegExp(pattern, 'u'));
  } catch {
    return false;
  }
}

/**
 * The description, and in words what is not checked. A default is only mentioned: filling it in
 * would make a partial update overwrite the fields that the caller left out.
 */
export function describe(parts: Node[]): string {
  const format = prose(first(parts, 'format'), 40);
  const pattern = textOf(first(parts, 'pattern'));
  const multiple = first(parts, 'multipleOf');
  const fewest = textOf(first(parts, 'minProperties'));
  const fallback = first(parts, 'default');
  const isShown =
    fallback !== null && (Array.isArray(fallback) ? fallback : [fallback]).every(isScalar);
  const text = prose(first(parts, 'description') ?? first(parts, 'title'), 400);
  return sentences(
    text,
    first(parts, 'deprecated') === true && 'Deprecated',
    format !== '' && !SELF_EVIDENT_FORMAT.test(format) && `Format: ${format}`,
    pattern !== '' && !isPlainPattern(pattern) && `Matches /${prose(pattern, 200)}/`,
    typeof multiple === 'number' && `A multiple of ${multiple}`,
    Number(fewest) > 0 && `Give at least ${counted(Number(fewest), 'field')}`,
    first(parts, 'uniqueItems') === true && 'No item may repeat',
    isShown && !/\bdefault/i.test(text) && `Default: ${prose(JSON.stringify(fallback), 100)}`,
  );
}

/** Cuts the prose, and keeps the facts after it, such as a format or default. */
export function shortened(description: string | undefined, limit: number): string | undefined {
  if (!description) return undefined;
  const at = description.search(FACT);
  const [text, facts] =
    at < 0 ? [description, ''] : [description.slice(0, at), description.slice(at)];
  return sentences(prose(text.replace(/\[([^\]]*)\]\([^)]*\)/g, '$1'), limit), facts);
}
