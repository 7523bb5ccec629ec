import { itemsOf } from '../core/objects.ts';
import { ask, type Connection } from './connection.ts';
import { asFailure } from './findings.ts';
import { type Fields, fieldsOf, METHOD_NOT_FOUND, stringOf, type Tool } from './protocol.ts';
import type { Reply } from './replies.ts';
import { isTool } from './tools.ts';

/** A server may list every file on a disk, which nobody wants on a terminal. */
const MOST_ITEMS = 1000;
const MOST_PAGES = 200;

export interface Offers {
  tools: Tool[];
  resources: Fields[];
  resourceTemplates: Fields[];
  prompts: Tool[];
  /** The list methods that were refused, or that have more than is here. */
  unlisted: string[];
}

const LISTS = {
  resources: { method: 'resources/list', capability: 'resources' },
  resourceTemplates: { method: 'resources/templates/list', capability: 'resources' },
  prompts: { method: 'prompts/list', capability: 'prompts' },
};
export type ListName = keyof typeof LISTS;

export async function listOffers(
  connection: Connection,
  tools: Tool[],
  names = Object.keys(LISTS) as ListName[],
): Promise<Offers> {
  const offers: Offers = { tools, resources: [], resourceTemplates: [], prompts: [], unlisted: [] };
  for (const name of names.filter((it) => connection.capabilities[LISTS[it].capability])) {
    const { method } = LISTS[name];
    const items: unknown[] = [];
    let cursor: string | undefined;
    let [pages, refused] = [0, false];
    do {
      const { result, error } = await ask(connection, method, { cursor }).catch(unanswered);
      refused = !!error && error.code !== METHOD_NOT_FOUND;
      items.push(...itemsOf(result?.[name]).slice(0, MOST_ITEMS + 1));
      cursor = stringOf(result?.nextCursor) || undefined;
    } while (cursor && items.length < MOST_ITEMS && ++pages < MOST_PAGES);
    offers[name] = items.filter(isTool).slice(0, MOST_ITEMS);
    if (refused || cursor || items.length > MOST_ITEMS) offers.unlisted.push(method);
  }
  return offers;
}

/** The other lists are still worth showing. */
function unanswered(error: unknown): Reply {
  return { error: { message: asFailure(error).message } };
}

/** A prompt in the shape of a tool, so that its arguments are shown and checked in the same way. */
export function asTool({ name, description, arguments: listed }: Tool): Tool {
  const parameters = itemsOf(listed).map(fieldsOf);
  const properties = parameters.map((it) => [
    it.name,
    { type: 'string', description: it.description },
  ]);
  const inputSchema = {
    type: 'object',
    properties: Object.fromEntries(properties),
    required: parameters.filter(({ required }) => required).map((it) => it.name),
    additionalProperties: false,
  };
  return { name, description, inputSchema };
}
