import type { ToolError } from './errors.ts';
import { isObject, type JsonObject } from './schema.ts';

/** Marks a definition, and what a tool returns in place of plain data. */
export const KIND: unique symbol = Symbol.for('mcp.kind');

type Embedded = { uri: string; mimeType?: string } & ({ text: string } | { blob: string });

/** `data` and `blob` are base64. */
export type ContentBlock =
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource'; resource: Embedded }
  | { type: 'resource_link'; uri: string; name: string; description?: string; mimeType?: string };

export interface Content {
  [KIND]: 'content';
  blocks: ContentBlock[];
  data: object | undefined;
}

export interface RawResult {
  [KIND]: 'raw';
  result: object;
}

export type ToolResult = {
  content: ContentBlock[];
  structuredContent?: JsonObject;
  isError?: true;
};

/** A result with images, audio or resources. `data` is what the tool would otherwise return. */
export function content(blocks: ContentBlock[], data?: object): Content {
  return { [KIND]: 'content', blocks, data };
}

/** A result in the protocol's own form, such as one with `_meta`. It is sent unchecked. */
export function rawResult(result: object): RawResult {
  return { [KIND]: 'raw', result };
}

/** Some agents show the model only the text and others only the data, so each says everything. */
export function dataResult(value: unknown, blocks?: ContentBlock[]): ToolResult {
  const data = toPlainObject(value);
  const text = { type: 'text', text: JSON.stringify(data) } as const;
  return { content: blocks ? [...blocks, text] : [text], structuredContent: data };
}

/** Handshake-era clients take nothing else, so a list or a number becomes `{ result }`. */
function toPlainObject(value: unknown): JsonObject {
  if (isObject(value) && Object.getPrototypeOf(value) === Object.prototype) return value;
  const json: unknown = JSON.parse(JSON.stringify(value));
  return isObject(json) ? json : { result: json };
}

export function errorResult({ code, retryable, message, details }: ToolError): ToolResult {
  const text = `${message}\n${JSON.stringify({ code, retryable, details })}`;
  return {
    content: [{ type: 'text', text }],
    structuredContent: { error: { code, retryable, message, details } },
    isError: true,
  };
}

const ERROR_SCHEMA = {
  type: 'object',
  description: 'Given instead of the other fields when the call fails.',
  properties: {
    code: { type: 'string' },
    retryable: { type: 'boolean' },
    message: { type: 'string' },
    details: { type: 'object' },
  },
  required: ['code', 'retryable', 'message'],
};

/** Keywords that an object holding only `error` can break, wherever they sit. */
const WHOLE_OBJECT_KEYWORDS = ['anyOf', 'oneOf', 'allOf', '$ref', 'propertyNames', 'minProperties'];

/** Widens an output schema to admit `errorResult`, since 1.x clients check failures against it. */
export function admitErrors(schema: JsonObject): JsonObject {
  const { required, properties, ...rest } = schema as { required?: string[]; properties?: object };
  if (WHOLE_OBJECT_KEYWORDS.some((key) => key in schema) || (properties && 'error' in properties)) {
    const { $defs, ...success } = schema;
    const failed = { type: 'object', properties: { error: ERROR_SCHEMA }, required: ['error'] };
    return { type: 'object', anyOf: [success, failed], $defs };
  }
  return {
    ...rest,
    properties: { ...properties, error: ERROR_SCHEMA },
    ...(required && { anyOf: [{ required }, { required: ['error'] }] }),
  };
}
