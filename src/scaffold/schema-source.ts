import { group, indent, literal, objectSource } from './source.ts';

export type Engine = 'sdk' | 'raw';
export type Scalar = string | number | boolean | null;
export type SchemaType = 'string' | 'integer' | 'number' | 'boolean' | 'array' | 'object' | 'null';

/** The part of JSON Schema that both engines check and every agent accepts. `{}` is any value. */
export interface Schema {
  type?: SchemaType;
  anyOf?: Schema[];
  nullable?: boolean;
  description?: string;
  default?: Scalar;
  enum?: Scalar[];
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  /** The string stands for the bytes of a file. Not written to the source. */
  isFile?: boolean;
  /** The integer has 64 bits. Not written to the source. */
  isLong?: boolean;
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  /** Unlike in JSON Schema, an object is strict without this. */
  additionalProperties?: boolean | Schema;
}

/** The import lines that a file in `src/tools` needs for `defineTool` and its schemas. */
export function toolImports(engine: Engine): string {
  return engine === 'sdk'
    ? "import * as z from 'zod';\nimport { defineTool } from '../mcp/index.ts';"
    : "import { defineTool, jsonSchema } from '../mcp/index.ts';";
}

/** The expression for a tool's `input` or `output`, written from column 0. */
export function schemaSource(schema: Schema, engine: Engine): string {
  return engine === 'sdk' ? zodSource(schema) : `jsonSchema(${jsonSource(jsonSchemaOf(schema))})`;
}

const ZOD_LIMITS = {
  minimum: 'min',
  maximum: 'max',
  exclusiveMinimum: 'gt',
  exclusiveMaximum: 'lt',
  minLength: 'min',
  maxLength: 'max',
  minItems: 'min',
  maxItems: 'max',
} as const;
const LONGEST_CHAIN = 80;

function zodSource(schema: Schema, isOptional = false): string {
  const limits = Object.entries(ZOD_LIMITS).flatMap(([keyword, method]) => {
    const limit = schema[keyword as keyof typeof ZOD_LIMITS];
    return limit === undefined ? [] : `.${method}(${limit})`;
  });
  const calls = [
    zodType(schema),
    ...limits,
    schema.pattern && `.regex(${new RegExp(schema.pattern, 'u')})`,
    schema.nullable && '.nullable()',
    schema.default === undefined
      ? isOptional && '.optional()'
      : `.default(${literal(schema.default)})`,
    schema.description && `.describe(${literal(schema.description)})`,
  ].filter((call) => typeof call === 'string' && call !== '');
  const chain = calls.join('');
  const fits = calls.length === 1 || (chain.length <= LONGEST_CHAIN && !chain.includes('\n'));
  return fits ? `z${chain}` : `z\n${indent(calls.join('\n'))}`;
}

function zodType(schema: Schema): string {
  const { type, anyOf, items, enum: values } = schema;
  if (anyOf)
    return group(
      '.union([',
      anyOf.map((option) => zodSource(option)),
      '])',
    );
  if (values) return `.${type === 'string' ? 'enum' : 'literal'}(${literal(values)})`;
  if (type === 'object') return zodObject(schema);
  if (type === 'array') {
    const item = zodSource(items ?? {});
    return group('.array(', [item], ')');
  }
  return `.${type === 'integer' ? 'int' : (type ?? 'unknown')}()`;
}

function zodObject({ properties = {}, required = [], additionalProperties }: Schema): string {
  const fields = Object.entries(properties).map(
    ([name, field]) => [name, zodSource(field, !required.includes(name))] as const,
  );
  const shape = objectSource(fields, true);
  if (typeof additionalProperties !== 'object') {
    return `.${additionalProperties ? 'looseObject' : 'strictObject'}(${shape})`;
  }
  return `.object(${shape})\n${group('.catchall(', [zodSource(additionalProperties)], ')')}`;
}

/** A schema as plain JSON Schema, in which a keyword that does not apply is undefined. */
export function jsonSchemaOf(schema: Schema): Record<string, unknown> {
  const { type, nullable, anyOf, properties = {}, required = [], additionalProperties } = schema;
  const options = anyOf && [...anyOf, ...(nullable ? [{ type: 'null' } as const] : [])];
  const plain = [...Object.keys(ZOD_LIMITS), 'pattern', 'default', 'description'];
  const fields = Object.entries(properties).map(([name, field]) => [name, jsonSchemaOf(field)]);
  const extras =
    typeof additionalProperties === 'object'
      ? jsonSchemaOf(additionalProperties)
      : (additionalProperties ?? false);
  return {
    type: type && (nullable ? [type, 'null'] : type),
    anyOf: options?.map(jsonSchemaOf),
    enum: schema.enum && [...schema.enum, ...(nullable ? [null] : [])],
    ...Object.fromEntries(plain.map((keyword) => [keyword, schema[keyword as keyof Schema]])),
    items: type === 'array' ? jsonSchemaOf(schema.items ?? {}) : undefined,
    properties: type === 'object' ? Object.fromEntries(fields) : undefined,
    required: required.length > 0 ? required : undefined,
    additionalProperties: type === 'object' ? extras : undefined,
  };
}

/** Like `literal`, but with each of an object's fields on a line of its own. */
function jsonSource(value: unknown, isFields = false): string {
  if (Array.isArray(value))
    return group(
      '[',
      value.map((item) => jsonSource(item)),
      ']',
    );
  if (typeof value !== 'object' || value === null) return literal(value);
  const entries = Object.entries(value)
    .filter(([, part]) => part !== undefined)
    .map(([key, part]) => [key, jsonSource(part, !isFields && key === 'properties')] as const);
  return objectSource(entries, isFields);
}
