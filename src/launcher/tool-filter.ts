import { passesFilter, type ToolFilter } from '../core/server.ts';
import type { Interceptor } from './interceptors.ts';
import { errorFor, keepItems, type Message } from './message.ts';

/** The protocol's code for a tool that the server does not have. */
const INVALID_PARAMS = -32602;

/** Leaves the hidden tools out of each page of the list, and keeps their calls from the server. */
export function toolFilter(filter: ToolFilter, server: string): Interceptor {
  const isOffered = (name: unknown): boolean =>
    typeof name === 'string' && passesFilter(filter, name);
  const listings = new Set<string | undefined>();
  return {
    fromClient(message, reply): Message | undefined {
      const { method } = message;
      if (method === 'tools/list' && message.id !== undefined) listings.add(message.id);
      if (method !== 'tools/call' || isOffered(message.params.name)) return message;
      const tool = JSON.stringify(message.params.name);
      const refusal = `The user has hidden the tool ${tool}. mcp-install tools ${server} shows those that are offered.`;
      if (message.id !== undefined) reply(errorFor(message, INVALID_PARAMS, refusal));
      return undefined;
    },
    fromServer(message): Message {
      // A server's own requests are numbered apart from the client's.
      if (listings.size === 0 || message.method || !listings.delete(message.id)) return message;
      return keepItems(message, ['result', 'tools'], ({ name }) => isOffered(name));
    },
  };
}
