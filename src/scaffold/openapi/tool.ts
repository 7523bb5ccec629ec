import { itemsOf } from '../../core/objects.ts';
import { unknownMentions } from '../../probe/rules/mentions.ts';
import type { Schema } from '../schema-source.ts';
import { type Api, serverOf } from './api.ts';
import { acceptOf, type Body, readBody, withoutFields } from './body.ts';
import { shortened } from './constraints.ts';
import { repeatsCredential, securityOf } from './credentials.ts';
import { type Description, Unsupported } from './description.ts';
import { Input } from './input.ts';
import type { Operation } from './operations.ts';
import { type Parameter, readParameters } from './parameters.ts';
import { prose, sentences } from './words.ts';

const CONTINUATION = {
  schema: { type: 'string', description: 'From a cut result, to get the rest.' },
  required: false,
} as const;

/** What a tool's description is made of. */
interface About {
  api: string;
  operation: Operation;
  body?: string;
}

/** An operation as a tool, ready to be written for either engine. */
export interface ToolPlan {
  name: string;
  operation: Operation;
  /** Without a fragment, which some descriptions add to tell two operations apart. */
  path: string;
  title: string;
  about: About;
  description: string;
  input: Schema;
  /** The argument that gets the rest of a cut result, by asking again. Only a read has one. */
  continuation?: string;
  parameters: (Parameter & { argument: string })[];
  /** `from` is the argument that holds the body, or the argument of each of its fields. */
  body?: Body & { from: string | Map<string, string> };
  server?: string;
  accept?: string;
  security: string[][];
  /** Where the tool differs from the description. */
  notes: string[];
}

/** Throws `Unsupported` for an operation that no tool can make. `mostNodes` bounds its body. */
export function planTool(
  description: Description,
  api: Api,
  operation: Operation,
  name: string,
  mostNodes?: number,
): ToolPlan {
  const { method, node, pathItem } = operation;
  const path = operation.path.replace(/#.*/s, '');
  if (method === 'TRACE') throw new Unsupported('TRACE would echo the credentials back');
  if (!path.startsWith('/')) throw new Unsupported('its path does not begin with /');

  const notes = new Set<string>();
  if (node.callbacks) notes.add('its callbacks are not received');
  const security = securityOf(description, api.credentials, operation);
  const credentials = security.flat().flatMap((key) => api.credentials.get(key) ?? []);
  // Where a request may go unsigned, such an argument could be its only credential.
  const isSigned = security.every((keys) => keys.length > 0);
  const isRepeat = (field: string, { description: words }: Schema): boolean => {
    const repeats = isSigned && repeatsCredential(credentials, field, words);
    if (repeats) notes.add(`"${field}" is no argument, as the credential is sent in its place`);
    return repeats;
  };
  const input = new Input();
  const parameters = readParameters(description, operation, credentials, notes)
    .filter((one) => one.in === 'path' || !isRepeat(one.name, one.schema))
    .map((one) => ({ ...one, argument: input.add(one.name, one, `${one.in} parameter`) }));
  const declared = withoutFields(readBody(description, operation, notes, mostNodes), isRepeat);
  const body = declared && { ...declared, from: input.addBody(declared) };
  const canContinue = operation.isReading && (method === 'GET' || method === 'POST');
  const continuation = canContinue ? input.add('continue_at', CONTINUATION, 'argument') : undefined;
  const about = {
    api: api.title,
    operation,
    body: body?.from instanceof Map ? body.schema.description : undefined,
  };
  const owner = [node, pathItem].find(({ servers }) => itemsOf(servers).length > 0);
  const server = owner && !api.isRedirected ? serverOf(description, owner) : undefined;
  return {
    name,
    operation,
    path,
    title: prose(operation.summary, 80).replace(/\.$/, '') || titleOf(name),
    about,
    description: describeTool(about, input.schema()),
    continuation,
    parameters,
    body,
    input: input.schema(),
    server: server === api.baseUrl ? undefined : server,
    accept: acceptOf(description, operation),
    security,
    notes: [...notes],
  };
}

function titleOf(name: string): string {
  return name.replaceAll('_', ' ').replace(/^./, (letter) => letter.toUpperCase());
}

/** Leaves out sentences about parameters that the tool lacks, which would mislead a model. */
export function describeTool(about: About, inputSchema: Schema, limit = 700): string {
  const { label, node, summary } = about.operation;
  const details = prose(node.description, limit);
  const all = sentences(
    !details.startsWith(summary) && summary,
    details,
    shortened(about.body, limit),
  );
  const fits = (sentence: string): boolean =>
    unknownMentions(sentence, { name: label, inputSchema }, new Map()).input.length === 0;
  return sentences(
    node.deprecated === true && 'Deprecated',
    all
      .split(/(?<=\.) /)
      .filter(fits)
      .join(' '),
    `Calls ${prose(label, 200)} (${about.api})`,
    'Returns the status, headers and body of the response, cut when it is long',
  );
}
