import type { Schema } from '../schema-source.ts';
import type { Body } from './body.ts';
import { FACT } from './constraints.ts';
import { prose, sentences, uniqueNames } from './words.ts';

const LONGEST_ARGUMENT = 64;
/** Every object inherits these, so an argument of such a name would never look absent. */
const INHERITED = [...Object.getOwnPropertyNames(Object.prototype), 'then'];
const OPERATORS: Record<string, string> = {
  '<': 'lt',
  '<=': 'lte',
  '>': 'gt',
  '>=': 'gte',
  '!': 'not',
  '!=': 'not',
  '~': 'like',
};
const OPERATOR = /[<>!]=?|~/g;
const ID_NAME = /(^|[_.-])ids?$|[a-z](Id|ID)s?$|^ID$/;
/** The generated `exactNumbers` knows this pattern, and sends such a string as a number. */
const DIGITS: Schema = { type: 'string', pattern: '^-?[0-9]+$', description: 'Above 2^53.' };

/** A tool's arguments, under names that every agent accepts. */
export class Input {
  readonly #unique = uniqueNames(LONGEST_ARGUMENT, INHERITED);
  readonly #properties = new Map<string, Schema>();
  readonly #required: string[] = [];

  /** `kind` is what the API calls it, such as "query parameter". Returns the argument's name. */
  add(
    name: string,
    { schema, required }: { schema: Schema; required: boolean },
    kind: string,
  ): string {
    const wanted = argumentName(name);
    const argument = this.#unique(wanted);
    const fallback = `The ${prose(name, 80)} ${kind}`;
    const own = described(withLongIntegers(schema, name), fallback);
    // Alike parameters often share one description, which then does not tell them apart.
    const isUnclear = argument !== wanted || name.search(OPERATOR) >= 0;
    const description =
      isUnclear && !own.description?.startsWith(fallback)
        ? sentences(fallback, own.description)
        : own.description;
    this.#properties.set(argument, { ...own, description });
    if (required) this.#required.push(argument);
    return argument;
  }

  /** The fields of a plain object become arguments of their own; any other body is one argument. */
  addBody(body: Body): string | Map<string, string> {
    const { type, properties = {}, required = [], additionalProperties } = body.schema;
    const names = Object.keys(properties);
    const isPlain = type === 'object' && !additionalProperties && names.length > 0;
    const isAllOrNothing = !body.required && required.length > 0;
    const clashes = names.some((name) => this.#properties.has(argumentName(name)));
    if (!isPlain || isAllOrNothing || clashes) return this.add('body', body, 'of the request');
    return new Map(
      Object.entries(properties).map(([name, schema]) => [
        name,
        this.add(name, { schema, required: required.includes(name) }, 'field'),
      ]),
    );
  }

  schema(): Schema {
    return {
      type: 'object',
      properties: Object.fromEntries(this.#properties),
      required: this.#required,
    };
  }
}

function argumentName(name: string): string {
  const spelled = name.replace(OPERATOR, (sign) => ` ${OPERATORS[sign]} `);
  const word = spelled.replace(/^\W+|\W+$/g, '').replace(/\W+/g, '_');
  return (/^[A-Za-z_]/.test(word) ? word : `arg${word && '_'}${word}`).slice(0, LONGEST_ARGUMENT);
}

/** A copy with each schema directly inside changed. A field comes with its name. */
export function mapChildren(
  schema: Schema,
  change: (child: Schema, name?: string) => Schema,
): Schema {
  const { properties, items, anyOf, additionalProperties: extras } = schema;
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [
    name,
    change(field, name),
  ]);
  return {
    ...schema,
    properties: properties && Object.fromEntries(fields),
    items: items && change(items),
    additionalProperties: typeof extras === 'object' ? change(extras) : extras,
    anyOf: anyOf?.map((option) => change(option)),
  };
}

/** Lists the string form of an integer that is likely to need it. Every number accepts one. */
function withLongIntegers(schema: Schema, name: string): Schema {
  const { type, description, nullable, isLong = ID_NAME.test(name), ...limits } = schema;
  if (type !== 'integer') {
    const inner = mapChildren(schema, (child, field) => withLongIntegers(child, field ?? name));
    const hasText = schema.anyOf?.some((option) => option.type === 'string' && !option.enum);
    const options = inner.anyOf?.flatMap((option) => option.anyOf ?? option);
    return { ...inner, anyOf: options?.filter((option) => !hasText || option !== DIGITS) };
  }
  const isBounded = limits.enum ?? limits.maximum ?? limits.exclusiveMaximum;
  if (!isLong || isBounded !== undefined) return schema;
  return { anyOf: [{ type, ...limits }, DIGITS], description, nullable };
}

/** Gives an argument a description where the API has none. */
function described(schema: Schema, fallback?: string): Schema {
  const { description } = schema;
  const isBare = !description || description.search(FACT) === 0;
  const inner = mapChildren(schema, (child) => described(child));
  // Zod would merge bare options into a list of types, which some models reject.
  const isMerged = inner.anyOf?.every((option) => !option.description);
  return {
    ...inner,
    description: (isBare && sentences(fallback, description)) || description,
    anyOf: isMerged
      ? inner.anyOf?.map((one) => described(one, `The ${one.type} form`))
      : inner.anyOf,
  };
}

export function takesNumbers(schema: Schema): boolean {
  const { type, properties = {}, items, anyOf = [], additionalProperties: extras } = schema;
  const children = [...Object.values(properties), ...anyOf, items, extras];
  const isNumber = type === 'integer' || type === 'number';
  return isNumber || children.some((child) => typeof child === 'object' && takesNumbers(child));
}
