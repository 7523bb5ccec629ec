import { itemsOf } from '../../core/objects.ts';
import type { Schema } from '../schema-source.ts';
import { type Description, type Node, nodeOf, textOf, Unsupported } from './description.ts';
import type { Operation } from './operations.ts';
import { declaredParameters, type Encoding, encodingOf } from './parameters.ts';
import { inputSchema } from './schema.ts';

const FORM = 'application/x-www-form-urlencoded';
const MULTIPART = 'multipart/form-data';
/** The media types that a tool can send, best first. */
const SENDABLE = [
  /^application\/json$/,
  /^[\w.-]+\/([\w.-]+\+)?json$/,
  /^application\/x-www-form-urlencoded$/,
  /^multipart\/form-data$/,
  /^text\/[\w.+-]+$|^application\/([\w.-]+\+)?(xml|yaml)$/,
];

const JSON_PATCH = 'application/json-patch+json';
/** The media type fixes this form, though descriptions such as Kubernetes' declare an object. */
const PATCH_STEPS: Schema = {
  type: 'array',
  description: 'A JSON Patch: the steps to apply, in order.',
  items: {
    type: 'object',
    properties: {
      op: { type: 'string', enum: ['add', 'remove', 'replace', 'move', 'copy', 'test'] },
      path: { type: 'string', description: 'A JSON Pointer, such as /items/0/name.' },
      from: { type: 'string', description: 'The source of a move or copy.' },
      value: { description: 'For add, replace and test.' },
    },
    required: ['op', 'path'],
  },
};

export interface Body {
  type: string;
  required: boolean;
  schema: Schema;
  /** For the fields of a form. */
  encoding: Record<string, Encoding>;
}

export function readBody(
  description: Description,
  operation: Operation,
  notes: Set<string>,
  mostNodes?: number,
): Body | undefined {
  const declared = description.isSwagger
    ? swaggerBody(description, operation)
    : description.resolve(operation.node.requestBody);
  if (Object.keys(nodeOf(declared.content)).length === 0) return undefined;
  if (Object.values(nodeOf(declared.content)).every(takesNothing) && !declared.required) {
    return undefined;
  }
  try {
    if (operation.method === 'GET' || operation.method === 'HEAD') {
      throw new Unsupported(`a ${operation.method} request cannot carry its body`);
    }
    return chooseBody(description, declared, notes, mostNodes);
  } catch (error) {
    // A write without its only content would do nothing, or erase something.
    if (!(error instanceof Unsupported) || declared.required || !operation.isReading) throw error;
    notes.add(`${error.message}, which is left out`);
    return undefined;
  }
}

function takesNothing(media: unknown): boolean {
  const { properties, additionalProperties, ...rest } = nodeOf(nodeOf(media).schema);
  const isEmpty = Object.keys(nodeOf(properties)).length === 0 && additionalProperties === false;
  return isEmpty && Object.keys(rest).every((keyword) => keyword === 'type');
}

/** Undefined where those fields were all that the body had. */
export function withoutFields(
  body: Body | undefined,
  isDropped: (name: string, field: Schema) => boolean,
): Body | undefined {
  const fields = Object.entries(body?.schema.properties ?? {});
  const kept = fields.filter(([name, field]) => !isDropped(name, field));
  if (!body || kept.length === fields.length) return body;
  if (kept.length === 0 && !body.schema.additionalProperties) return undefined;
  const properties = Object.fromEntries(kept);
  const required = body.schema.required?.filter((name) => Object.hasOwn(properties, name));
  return { ...body, schema: { ...body.schema, properties, required } };
}

function chooseBody(
  description: Description,
  declared: Node,
  notes: Set<string>,
  mostNodes?: number,
): Body {
  const offered = Object.entries(nodeOf(declared.content)).map(([key, media]) => ({
    type: essenceOf(key),
    media: nodeOf(media),
  }));
  const [best] = SENDABLE.flatMap((pattern) => offered.filter(({ type }) => pattern.test(type)));
  if (!best) {
    const types = offered.map(({ type }) => type).join(' or ');
    throw new Unsupported(`its body is ${types}, and a tool's arguments cannot hold a file`);
  }
  const { type, media } = best;
  const body = { type, required: declared.required === true, encoding: {} };
  const own = { allOf: [media.schema], description: declared.description };
  const schema = inputSchema(description, own, notes, mostNodes);
  // Some frameworks list that type on every operation, with a schema that is the true one.
  const isVague = schema.type !== 'array' && Object.keys(schema.properties ?? {}).length === 0;
  if (type === JSON_PATCH && isVague && !schema.anyOf) return { ...body, schema: PATCH_STEPS };
  if (type.endsWith('json')) return { ...body, schema };
  if (type !== FORM && type !== MULTIPART) {
    return { ...body, schema: { type: 'string', description: `The request body, as ${type}.` } };
  }

  const form: Schema =
    schema.type || schema.anyOf ? schema : { type: 'object', additionalProperties: true };
  if ((form.anyOf ?? [form]).some((option) => option.type !== 'object')) {
    throw new Unsupported('its form body is not an object');
  }
  if (type === MULTIPART) {
    const deep = Object.entries(nodeOf(media.encoding))
      .filter(([, node]) => nodeOf(node).style === 'deepObject')
      .map(([name]) => [name, { style: 'deepObject' }]);
    return { ...body, schema: withoutFiles(form, notes), encoding: Object.fromEntries(deep) };
  }
  const encodings = Object.entries(form.properties ?? {}).flatMap(([name, field]) => {
    const node = { name, ...nodeOf(nodeOf(media.encoding)[name]) };
    const encoding = encodingOf(description, node, 'query', field);
    // Without a style, a form holds an object as JSON.
    const isJson = field.type === 'object' && !('style' in node || 'explode' in node);
    if (isJson) return [[name, { style: 'json' }]];
    return encoding.style || encoding.explode !== undefined ? [[name, encoding]] : [];
  });
  return { ...body, schema: form, encoding: Object.fromEntries(encodings) };
}

function essenceOf(mediaType: string): string {
  const type = mediaType.replace(/;.*/s, '').trim().toLowerCase();
  return /^(\*\/\*|application\/\*(\+json)?)$/.test(type) ? 'application/json' : type;
}

function withoutFiles(form: Schema, notes: Set<string>): Schema {
  if (form.anyOf) return { ...form, anyOf: form.anyOf.map((one) => withoutFiles(one, notes)) };
  const fields = Object.entries(form.properties ?? {});
  const kept = fields.filter(([name, field]) => {
    if (!(field.items ?? field).isFile) return true;
    const problem = `the field "${name}" is a file upload`;
    if (form.required?.includes(name) || fields.length === 1) throw new Unsupported(problem);
    notes.add(`${problem}, and is left out`);
    return false;
  });
  return { ...form, properties: Object.fromEntries(kept) };
}

/** Swagger 2's body and formData parameters, as an OpenAPI 3 request body. */
function swaggerBody(description: Description, operation: Operation): Node {
  const parameters = declaredParameters(description, operation);
  const consumes = itemsOf(operation.node.consumes ?? description.root.consumes).map(textOf);
  const body = parameters.find((parameter) => parameter.in === 'body');
  if (body) {
    const types = consumes.length > 0 ? consumes : ['application/json'];
    const content = Object.fromEntries(types.map((type) => [type, { schema: body.schema }]));
    return { ...body, content };
  }
  const fields = parameters.filter((parameter) => parameter.in === 'formData');
  if (fields.length === 0) return {};
  const properties = Object.fromEntries(fields.map((field) => [textOf(field.name), field]));
  const required = fields.filter((field) => field.required === true).map((field) => field.name);
  const isMultipart =
    fields.some((field) => field.type === 'file') ||
    (consumes.includes(MULTIPART) && !consumes.includes(FORM));
  const media = { schema: { type: 'object', properties, required }, encoding: properties };
  return { required: required.length > 0, content: { [isMultipart ? MULTIPART : FORM]: media } };
}

/** The media type to ask for: JSON where the operation offers it. */
export function acceptOf(description: Description, { node }: Operation): string | undefined {
  const successes = Object.entries(nodeOf(node.responses)).filter(([status]) => /^2/.test(status));
  const offered = description.isSwagger
    ? itemsOf(node.produces ?? description.root.produces).map(textOf)
    : successes.flatMap(([, response]) => {
        const { $ref } = nodeOf(response);
        const target = typeof $ref === 'string' ? description.lookUp($ref) : response;
        return Object.keys(nodeOf(nodeOf(target).content));
      });
  const types = offered.filter((type) => /^[ -~]+$/.test(type));
  if (types.some((type) => essenceOf(type) === 'application/json')) return undefined;
  return types.find((type) => type.includes('json')) ?? types[0];
}
