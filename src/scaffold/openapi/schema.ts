import { isObject, itemsOf } from '../../core/objects.ts';
import type { Schema } from '../schema-source.ts';
import { constraintsOf, describe, enumOf, typesOf } from './constraints.ts';
import { type Description, type Node, nodeOf, textOf, unresolved } from './description.ts';
import { prose, sentences } from './words.ts';

/** References can make a schema exponentially large, so depth gives way until it fits. */
const DEPTHS = [10, 6, 4, 3, 2, 1];
const MOST_NODES = 500;
const UNCHECKED = ['not', 'if', 'contains', 'prefixItems', 'dependentRequired', '$dynamicRef'];
const CIRCULAR = 'a schema contains itself, so what lies in its first copy is left to the API';
const TOO_DEEP = 'the deepest fields of a schema are left to the API';

class TooLarge extends Error {}

interface Place {
  depth: number;
  /** The shapes being expanded around this place. Meeting one again is a circular reference. */
  enclosing: readonly (readonly Node[])[];
  /** The oneOf and anyOf lists from which a branch has been taken. */
  chosen: readonly unknown[];
  /** Directly inside an object that repeats one around it. */
  isCopy?: boolean;
}

/**
 * Turns a description's schema into one that every agent and both engines accept: references
 * inlined, allOf merged, server-set fields removed. `notes` receives what was lost on the way.
 */
export function inputSchema(
  description: Description,
  source: unknown,
  notes: Set<string>,
  mostNodes = MOST_NODES,
): Schema {
  for (const depth of DEPTHS) {
    const reader = new SchemaReader(description, mostNodes);
    try {
      const schema = reader.read([source], { depth, enclosing: [], chosen: [] });
      for (const note of reader.notes) notes.add(note);
      return schema;
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
    }
  }
  notes.add('a schema is too large to spell out, so it takes any value');
  return {};
}

class SchemaReader {
  readonly notes = new Set<string>();
  readonly #description: Description;
  #nodesLeft: number;

  constructor(description: Description, mostNodes: number) {
    this.#description = description;
    this.#nodesLeft = mostNodes;
  }

  /** The schema of values that satisfy `sources` and `inherited`, in the words of the first. */
  read(sources: readonly unknown[], place: Place, inherited: readonly Node[] = []): Schema {
    if (--this.#nodesLeft < 0) throw new TooLarge();
    const own = this.#partsOf(sources).filter((part) => !inherited.includes(part));
    const parts = [...own, ...inherited];
    for (const keyword of UNCHECKED) {
      if (parts.some((part) => keyword in part)) this.notes.add(`"${keyword}" is left to the API`);
    }
    const schema = this.#readChoice(parts, place) ?? this.#readTypes(parts, place);
    return { ...schema, description: sentences(describe(own), schema.description) || undefined };
  }

  /** Every schema that applies at once, through `$ref` and `allOf`. The outermost comes first. */
  #partsOf(sources: readonly unknown[]): Node[] {
    const parts = new Set(sources.filter(isObject));
    for (const { $ref, allOf } of parts) {
      const target = typeof $ref === 'string' ? this.#description.lookUp($ref) : true;
      if (target === undefined) this.notes.add(`${unresolved(textOf($ref))}; it takes any value`);
      for (const part of [target, ...itemsOf(allOf)]) if (isObject(part)) parts.add(part);
    }
    return [...parts];
  }

  #readChoice(parts: Node[], place: Place): Schema | undefined {
    const isOpen = (list: unknown): boolean =>
      itemsOf(list).length > 0 &&
      !place.chosen.includes(list) &&
      // A subtype that extends its parent has already made the parent's choice.
      !itemsOf(list).some((branch) => parts.includes(this.#targetOf(branch)));
    const owner = parts.find(({ oneOf, anyOf }) => isOpen(oneOf) || isOpen(anyOf));
    if (!owner) return undefined;
    const branches = itemsOf(isOpen(owner.oneOf) ? owner.oneOf : owner.anyOf);
    const chosen = [...place.chosen, branches];

    if (branches.every((branch) => Object.keys(nodeOf(branch)).join() === 'required')) {
      const sets = branches.map((branch) => itemsOf(nodeOf(branch).required).map(textOf));
      const schema = this.read([], { ...place, chosen }, parts);
      const rule = prose(`Give ${sets.map((names) => names.join(' and ')).join(', or ')}`, 300);
      return { ...schema, description: sentences(schema.description, rule) };
    }
    if (place.depth === 0) return this.#readTypes(parts, place);

    const inner = { ...place, depth: place.depth - 1, chosen };
    const options = branches.map((branch) =>
      this.read([branch], inner, [...parts, this.#tagOf(owner, branch)]),
    );
    const objects = options.filter((option) => option.type === 'object');
    // With anyOf, one value may hold the fields of several branches.
    if (branches === owner.anyOf && objects.length > 1) {
      for (const object of objects) object.additionalProperties ||= true;
    }
    return union(options);
  }

  #targetOf(branch: unknown): Node {
    return nodeOf(this.#description.lookUp(textOf(nodeOf(branch).$ref)));
  }

  /** Fixes a discriminator's field to the values that select this branch. */
  #tagOf(owner: Node, branch: unknown): Node {
    const { propertyName, mapping } = nodeOf(owner.discriminator);
    const { $ref } = nodeOf(branch);
    if (typeof propertyName !== 'string' || typeof $ref !== 'string') return {};
    const name = $ref.split('/').at(-1);
    const tags = Object.entries(nodeOf(mapping))
      .filter(([, target]) => target === $ref || target === name)
      .map(([tag]) => tag);
    return {
      properties: { [propertyName]: { enum: tags.length > 0 ? tags : [name] } },
      required: [propertyName],
    };
  }

  #readTypes(parts: Node[], place: Place): Schema {
    const values = enumOf(parts, this.notes);
    const options = typesOf(parts, values).map((type): Schema => {
      if (type === 'object' || type === 'array') return this.#readContainer(type, parts, place);
      return constraintsOf(type, parts, values);
    });
    return union(options.filter((option) => option.enum?.length !== 0));
  }

  #readContainer(type: 'object' | 'array', parts: Node[], place: Place): Schema {
    const shape = parts.filter(
      (part) => part.properties ?? part.items ?? part.additionalProperties,
    );
    const open: Schema =
      type === 'object' ? { type, additionalProperties: true } : constraintsOf(type, parts);
    const isSame = (other: readonly Node[]): boolean =>
      other.length === shape.length && other.every((part) => shape.includes(part));
    const isCircular = shape.length > 0 && place.enclosing.some(isSame);
    if (isCircular) this.notes.add(CIRCULAR);
    // Some models refuse a recursive $ref, so the first inner copy has its fields, and no more.
    const isRepeat = place.isCopy ? shape.length > 0 : isCircular && type === 'array';
    if (isRepeat) return { ...open, description: 'Has the same shape as its like further out.' };
    if (place.depth === 0) {
      if (shape.length > 0) this.notes.add(TOO_DEEP);
      return open;
    }
    const enclosing = [...place.enclosing, shape];
    const inner = { depth: place.depth - 1, enclosing, chosen: [], isCopy: isCircular };
    if (type === 'object') return this.#readObject(parts, inner);
    // After prefixItems, `items` speaks only of the rest.
    const items = parts.map((part) => (part.prefixItems ? undefined : part.items));
    return { ...open, items: this.read(items, inner) };
  }

  #readObject(parts: Node[], place: Place): Schema {
    const fields = new Map<string, unknown[]>();
    for (const part of parts) {
      for (const [name, source] of Object.entries(nodeOf(part.properties))) {
        fields.set(name, [...(fields.get(name) ?? []), source]);
      }
    }
    const declaresFields = fields.size > 0;
    const required = new Set(parts.flatMap((part) => itemsOf(part.required).map(textOf)));
    for (const name of required) if (!fields.has(name)) fields.set(name, []);

    const properties: Record<string, Schema> = {};
    const unlisted: string[] = [];
    for (const [name, sources] of fields) {
      if (
        sources.includes(false) ||
        this.#partsOf(sources).some((part) => part.readOnly === true)
      ) {
        continue;
      }
      // Every object inherits a field of such a name, which a validator would take for the caller's.
      if (name in Object.prototype) unlisted.push(name);
      else properties[name] = this.read(sources, place);
    }

    const extras = parts.map((part) => part.additionalProperties);
    for (const name of unlisted) this.notes.add(`a field named ${name} is left to the API`);
    const isOpen =
      unlisted.length > 0 ||
      parts.some((part) => part.patternProperties) ||
      (!extras.includes(false) && (!declaresFields || extras.some(Boolean)));
    return {
      type: 'object',
      properties,
      description: unlisted.length > 0 ? `Also takes ${unlisted.join(', ')}.` : undefined,
      required: [...required].filter((name) => Object.hasOwn(properties, name)),
      additionalProperties: isOpen && (extras.some(isObject) ? this.read(extras, place) : true),
    };
  }
}

function union(options: Schema[]): Schema {
  const flat = options.flatMap((option) => option.anyOf ?? option);
  const nullable = [...options, ...flat].some((one) => one.nullable || one.type === 'null');
  const distinct = new Map(
    flat
      .filter((option) => option.type !== 'null')
      .map(({ nullable: _, ...option }) => [JSON.stringify(option), option]),
  );
  const anyOf = [...distinct.values()];
  if (anyOf.length === 0) return nullable ? { type: 'null' } : {};
  if (anyOf.some((option) => !option.type)) return {};
  return { ...(anyOf.length === 1 ? anyOf[0] : { anyOf }), ...(nullable && { nullable }) };
}
