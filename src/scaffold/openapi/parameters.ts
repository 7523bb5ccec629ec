import { itemsOf } from '../../core/objects.ts';
import type { Schema } from '../schema-source.ts';
import type { Credential } from './credentials.ts';
import { type Description, type Node, nodeOf, textOf, Unsupported } from './description.ts';
import type { Operation } from './operations.ts';
import { inputSchema } from './schema.ts';

const STYLES: Record<string, string[]> = {
  path: ['simple', 'label', 'matrix'],
  query: ['form', 'spaceDelimited', 'pipeDelimited', 'tabDelimited', 'deepObject'],
  header: ['simple'],
  cookie: ['form'],
};
const COLLECTION_STYLES: Record<string, string> = {
  ssv: 'spaceDelimited',
  pipes: 'pipeDelimited',
  tsv: 'tabDelimited',
};
/** The caller sets these itself. */
const OWN_HEADER =
  /^(accept(-encoding)?|authorization|connection|content-(type|length)|host|transfer-encoding)$/i;
const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

/** How a value is written, where that differs from the default of its place. */
export interface Encoding {
  style?: string;
  explode?: boolean;
}

export interface Parameter extends Encoding {
  in: string;
  name: string;
  required: boolean;
  schema: Schema;
}

/** The operation's parameters over those of its path, as written. */
export function declaredParameters(description: Description, operation: Operation): Node[] {
  const all = [operation.pathItem, operation.node]
    .flatMap((owner) => itemsOf(owner.parameters))
    .map((source) => description.resolve(source));
  const keyOf = ({ in: place, name }: Node): string =>
    `${textOf(place)} ${place === 'header' ? textOf(name).toLowerCase() : textOf(name)}`;
  return [...new Map(all.map((node) => [keyOf(node), node])).values()];
}

export function readParameters(
  description: Description,
  operation: Operation,
  credentials: Credential[],
  notes: Set<string>,
): Parameter[] {
  const declared = declaredParameters(description, operation);
  const placeholders = new Set(operation.path.match(/(?<=\{)[^{}]+(?=\})/g));
  const inPath = [...placeholders].map(
    (name) =>
      declared.find((node) => node.in === 'path' && textOf(node.name) === name) ?? {
        in: 'path',
        name,
        schema: { type: 'string' },
      },
  );
  const others = declared.filter(
    (node) =>
      !['path', 'body', 'formData'].includes(textOf(node.in)) && !isSupplied(node, credentials),
  );
  return [...inPath, ...others].flatMap((node) => {
    try {
      return readParameter(description, node, notes);
    } catch (error) {
      if (!(error instanceof Unsupported) || node.required || node.in === 'path') throw error;
      notes.add(`${error.message}, and is left out`);
      return [];
    }
  });
}

function isSupplied(node: Node, credentials: Credential[]): boolean {
  const name = textOf(node.name).toLowerCase();
  if (node.in === 'header' && OWN_HEADER.test(name)) return true;
  return credentials.some(
    (one) => one.type === node.in && 'name' in one && one.name.toLowerCase() === name,
  );
}

function readParameter(description: Description, node: Node, notes: Set<string>): Parameter {
  const [place, name] = [textOf(node.in), textOf(node.name)];
  const needsToken = place === 'header' || place === 'cookie';
  if (!Object.hasOwn(STYLES, place) || !name || (needsToken && !HTTP_TOKEN.test(name))) {
    throw new Unsupported(`the parameter "${name}" has no valid name and place`);
  }
  const [content] = Object.entries(nodeOf(node.content));
  const source = description.isSwagger ? node : (node.schema ?? nodeOf(content?.[1]).schema);
  const own = { allOf: [source], description: node.description, deprecated: node.deprecated };
  const { nullable: _, ...schema } = inputSchema(description, own, notes);
  const isJson = content?.[0].includes('json');
  return {
    in: place,
    name,
    required: place === 'path' || node.required === true,
    schema: schema.type || schema.anyOf ? schema : { ...schema, type: 'string' },
    ...(isJson ? { style: 'json' } : encodingOf(description, node, place, schema)),
  };
}

/** Reads OpenAPI's `style` and `explode`, or Swagger's `collectionFormat`. */
export function encodingOf(
  { isSwagger }: Description,
  node: Node,
  place: string,
  { type }: Schema,
): Encoding {
  const [usual, ...others] = STYLES[place] ?? [];
  const format = textOf(node.collectionFormat);
  const style = textOf(isSwagger ? COLLECTION_STYLES[format] : node.style) || usual;
  const isScalar = type !== undefined && type !== 'array' && type !== 'object';
  if (style !== usual && !others.includes(style ?? '')) {
    if (isScalar) return {};
    throw new Unsupported(`the ${place} parameter "${textOf(node.name)}" has the style ${style}`);
  }
  const explode = isSwagger ? format === 'multi' : node.explode;
  const matters = !isScalar && style !== 'deepObject' && typeof explode === 'boolean';
  return {
    style: style === usual ? undefined : style,
    explode: matters && explode !== (style === 'form') ? explode : undefined,
  };
}
