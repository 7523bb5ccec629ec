import { itemsOf } from '../../core/objects.ts';
import { unknownMentions } from '../../probe/rules/mentions.ts';
import type { Schema } from '../schema-source.ts';
import { type Api, securityOf, serverOf } from './api.ts';
import { acceptOf, type Body, readBody } from './body.ts';
import { type Description, Unsupported } from './description.ts';
import type { Operation } from './operations.ts';
import { type Parameter, readParameters } from './parameters.ts';
import { prose, sentences, uniqueNames } from './words.ts';

const LONGEST_ARGUMENT = 64;
/** Every object inherits these, so an argument of such a name would never look absent. */
const INHERITED = [...Object.getOwnPropertyNames(Object.prototype), 'then'];

/** An operation as a tool, ready to be written for either engine. */
export interface ToolPlan {
  name: string;
  operation: Operation;
  /** Without a fragment, which some descriptions add to tell two operations apart. */
  path: string;
  title: string;
  description: string;
  input: Schema;
  parameters: (Parameter & { argument: string })[];
  /** `from` is the argument that holds the body, or the argument of each of its fields. */
  body?: Body & { from: string | Map<string, string> };
  server?: string;
  accept?: string;
  security: string[][];
  /** Where the tool differs from the description. */
  notes: string[];
}

/** Throws `Unsupported` for an operation that no tool can make. */
export function planTool(
  description: Description,
  api: Api,
  operation: Operation,
  name: string,
): ToolPlan {
  const { method, node, pathItem } = operation;
  const path = operation.path.replace(/#.*/s, '');
  if (method === 'TRACE') throw new Unsupported('TRACE would echo the credentials back');
  if (!path.startsWith('/')) throw new Unsupported('its path does not begin with /');

  const notes = new Set<string>();
  if (node.callbacks) notes.add('its callbacks are not received');
  const security = securityOf(description, api, operation);
  const credentials = security.flat().flatMap((key) => api.credentials.get(key) ?? []);
  const input = new Input();
  const parameters = readParameters(description, operation, credentials, notes).map((parameter) => {
    const fallback = `The ${prose(parameter.name, 80)} ${parameter.in} parameter`;
    return { ...parameter, argument: input.add(parameter.name, parameter, fallback) };
  });
  const declared = readBody(description, operation, notes);
  const body = declared && { ...declared, from: addBody(input, declared) };
  const owner = [node, pathItem].find(({ servers }) => itemsOf(servers).length > 0);
  const server = owner && !api.isRedirected ? serverOf(description, owner) : undefined;
  return {
    name,
    operation,
    path,
    title: prose(operation.summary, 80).replace(/\.$/, '') || titleOf(name),
    description: describeTool(
      api,
      operation,
      input.schema(),
      body?.from instanceof Map && body.schema.description,
    ),
    parameters,
    body,
    input: input.schema(),
    server: server === api.baseUrl ? undefined : server,
    accept: acceptOf(description, operation),
    security,
    notes: [...notes],
  };
}

/** A tool's arguments, under names that every agent accepts. */
class Input {
  readonly #unique = uniqueNames(LONGEST_ARGUMENT, INHERITED);
  readonly #properties = new Map<string, Schema>();
  readonly #required: string[] = [];

  has(name: string): boolean {
    return this.#properties.has(argumentName(name));
  }

  add(
    name: string,
    { schema, required }: { schema: Schema; required: boolean },
    fallback: string,
  ): string {
    const argument = this.#unique(argumentName(name));
    this.#properties.set(argument, described(schema, fallback));
    if (required) this.#required.push(argument);
    return argument;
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
  const word = name.replace(/^\W+|\W+$/g, '').replace(/\W+/g, '_');
  return (/^[A-Za-z_]/.test(word) ? word : `arg${word && '_'}${word}`).slice(0, LONGEST_ARGUMENT);
}

/** Gives a schema, and each field inside it, a description where the API has none. */
function described(schema: Schema, fallback?: string): Schema {
  const { description, properties, items, anyOf, additionalProperties: extras } = schema;
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [
    name,
    described(field, fieldWords(name)),
  ]);
  const isBare =
    !description || /^(Format|Default|Deprecated|Matches|Has the same)\b/.test(description);
  return {
    ...schema,
    description: (isBare && sentences(fallback, description)) || description,
    properties: properties && Object.fromEntries(fields),
    items: items && described(items),
    additionalProperties: typeof extras === 'object' ? described(extras) : extras,
    // Zod would merge bare options into a list of types, which some models reject.
    anyOf: anyOf?.map((option) => described(option, `The ${option.type} form`)),
  };
}

function fieldWords(name: string): string {
  return `The ${prose(name, 80)} field`;
}

/** The fields of a plain object become arguments of their own; any other body is one argument. */
function addBody(input: Input, body: Body): string | Map<string, string> {
  const { type, properties = {}, required = [], additionalProperties } = body.schema;
  const names = Object.keys(properties);
  const isPlain = type === 'object' && !additionalProperties && names.length > 0;
  const isAllOrNothing = !body.required && required.length > 0;
  if (!isPlain || isAllOrNothing || names.some((name) => input.has(name))) {
    return input.add('body', body, 'The request body');
  }
  return new Map(
    Object.entries(properties).map(([name, schema]) => [
      name,
      input.add(name, { schema, required: required.includes(name) }, fieldWords(name)),
    ]),
  );
}

function titleOf(name: string): string {
  return name.replaceAll('_', ' ').replace(/^./, (letter) => letter.toUpperCase());
}

/** Leaves out sentences about parameters that the tool lacks, which would mislead a model. */
function describeTool(
  api: Api,
  { label, node, summary }: Operation,
  inputSchema: Schema,
  aboutBody: string | false | undefined,
): string {
  const details = prose(node.description, 700);
  const all = sentences(!details.startsWith(summary) && summary, details, aboutBody).split(
    /(?<=\.) /,
  );
  const fits = (sentence: string): boolean =>
    unknownMentions(sentence, { name: label, inputSchema }, new Map()).input.length === 0;
  return sentences(
    node.deprecated === true && 'Deprecated',
    all.filter(fits).join(' '),
    `Calls ${prose(label, 200)} (${api.title})`,
    'Returns the status, headers and body of the response, cut when it is long',
  );
}
