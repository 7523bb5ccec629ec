import { isObject, itemsOf } from '../core/objects.ts';
import { type Fields, fieldsOf } from './protocol.ts';

const SCHEMA_MAPS = ['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas'];
/** These describe the same value as the schema that holds them. */
const IN_PLACE = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else', 'dependentSchemas'];
const SCHEMA_HOLDERS = new Set([
  ...SCHEMA_MAPS,
  ...IN_PLACE,
  ...['items', 'prefixItems', 'contains', 'additionalProperties', 'propertyNames'],
]);
/** References may go round in a circle, or multiply without end. */
const MOST_EXPANSIONS = 2000;

export interface SchemaNode {
  schema: Fields;
  /** Keywords and names from the root, such as `properties.sku`. */
  path: string;
  /** It adds to a schema that may declare the properties which it speaks of. */
  partial: boolean;
}

/** A schema and all those inside it, each once. References are not followed. */
export function nodesOf(root: unknown): SchemaNode[] {
  const nodes = isObject(root) ? [{ schema: root, path: '', partial: false }] : [];
  for (const { schema, path } of nodes) {
    for (const [keyword, held] of Object.entries(schema)) {
      if (!SCHEMA_HOLDERS.has(keyword)) continue;
      const many = Array.isArray(held) || SCHEMA_MAPS.includes(keyword);
      for (const [name, child] of many ? Object.entries(held ?? {}) : [['', held]]) {
        if (!isObject(child)) continue;
        const steps = [path, keyword, name].filter(Boolean).join('.');
        nodes.push({ schema: child, path: steps, partial: IN_PLACE.includes(keyword) });
      }
    }
  }
  return nodes;
}

/** What a `#/...` reference points at. */
export function resolveReference(reference: string, root: unknown): unknown {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  try {
    const steps = decodeURIComponent(reference).split('/').slice(1);
    return steps.reduce(
      (node, step) => (node as Fields)[step.replaceAll('~1', '/').replaceAll('~0', '~')],
      root,
    );
  } catch {
    return undefined;
  }
}

export function propertiesOf(schema: unknown): Fields {
  return fieldsOf(fieldsOf(schema).properties);
}

export function requiredOf(schema: unknown): string[] {
  return itemsOf(fieldsOf(schema).required).filter((name) => typeof name === 'string');
}

/** The values of an `enum` or a `const`. */
export function choicesOf(schema: Fields): unknown[] | undefined {
  if ('const' in schema) return [schema.const];
  return Array.isArray(schema.enum) ? schema.enum : undefined;
}

/** The alternatives that a schema allows, each with one `type` at most and no indirection. */
export function variantsOf(schema: unknown, root: unknown): Fields[] {
  const variants: Fields[] = [];
  const waiting = [fieldsOf(schema)];
  for (const next of waiting) {
    if (waiting.length > MOST_EXPANSIONS) return [{}];
    const { $ref, allOf, anyOf, oneOf, ...own } = next;
    const branches = [...itemsOf(anyOf), ...itemsOf(oneOf)];
    if (typeof $ref === 'string' || Array.isArray(allOf)) {
      const parts = [typeof $ref === 'string' && resolveReference($ref, root), ...itemsOf(allOf)];
      const rest = branches.length > 0 ? { ...own, anyOf: branches } : own;
      waiting.push(parts.map(fieldsOf).reduce(merge, rest));
    } else if (branches.length > 0) {
      for (const branch of branches) waiting.push(merge(own, fieldsOf(branch)));
    } else if (Array.isArray(own.type))
      for (const type of own.type) variants.push({ ...own, type });
    else variants.push(own);
  }
  return variants;
}

function merge(outer: Fields, inner: Fields): Fields {
  const both = { ...inner, ...outer };
  if (outer.properties && inner.properties) {
    both.properties = { ...propertiesOf(inner), ...propertiesOf(outer) };
  }
  if (outer.required && inner.required) {
    both.required = [...new Set([...requiredOf(outer), ...requiredOf(inner)])];
  }
  return both;
}

/** In a few words, such as `string | null` or `"add" | "subtract"`. */
export function describeType(schema: unknown, root: unknown, nested = false): string {
  const names = variantsOf(schema, root).flatMap((variant) => {
    const { type, items } = variant;
    if (type === 'array' && !nested) return `list of ${describeType(items, root, true)}`;
    const choices = choicesOf(variant)?.map((choice) => JSON.stringify(choice));
    return choices ?? (typeof type === 'string' ? type : 'anything');
  });
  return [...new Set(names)].join(' | ');
}
