import {
  type CallToolRequestParams,
  type CallToolResult,
  McpServer,
} from '@modelcontextprotocol/server';
import { bind, TOOL_ENDING } from '../call.ts';
import type { Catalog, ListedTool } from '../catalog.ts';
import { ErrorCode } from '../jsonrpc.ts';
import type { JsonObject } from '../schema.ts';
import { serveCompletions } from './completion.ts';
import { createInvoke, type Invoke, isProtocolError, type Peer } from './invoke.ts';
import { SERVED_KINDS } from './kinds.ts';
import { listedAs, type Registrable, type Registration } from './registration.ts';
import type { ServerSetup } from './setup.ts';

export interface ServerOptions extends Peer {
  /** The server lives for one call of this tool, so nothing else is worth registering. */
  only?: string;
  /** The server lives as long as a connection, and keeps up with the catalog. */
  follow?: boolean;
}

const LIST_CHANGES = SERVED_KINDS.map((kind) => `notifications/${kind}/list_changed`);
const ENDING = { ...TOOL_ENDING, passes: lacksCapability };

/** An SDK server for one connection or one HTTP request. */
export function createServer(catalog: Catalog, options: ServerOptions): McpServer {
  const { instructions, ...info } = catalog.identity;
  const own: ServerSetup = catalog.server ?? {};
  const whole = options.only === undefined;
  // Capabilities are fixed on connecting, so in development they allow for files yet to come.
  const offers = (any: boolean): boolean => whole && (catalog.live || any);
  const completes = offers(whole && othersIn(catalog).some(({ complete }) => complete));
  const server = new McpServer(info, {
    instructions,
    debouncedNotificationMethods: LIST_CHANGES,
    ...own,
    capabilities: {
      tools: {},
      ...(offers(catalog.resources.size > 0) && { resources: {} }),
      ...(offers(catalog.prompts.size > 0) && { prompts: {} }),
      ...(completes && { completions: {} }),
      ...own.capabilities,
    },
    inputRequired: { roundTimeoutMs: catalog.settings.callTimeoutMs, ...own.inputRequired },
  });
  const invoke = createInvoke(server, catalog, options);
  if (completes) serveCompletions(server, catalog, invoke);

  // Inside a tool's handler, the SDK would turn this protocol error into a result.
  server.server.use('tools/call', (request, sdk, next) => {
    const token = sdk.mcpReq.requestState();
    const { name, arguments: args = {} } = (request.params ?? {}) as CallToolRequestParams;
    if (token !== undefined && catalog.tools.has(name)) {
      catalog.signer.open(token, bind(name, { kind: 'tool', args, caller: options.caller }));
    }
    return next(request, sdk);
  });

  let registrations = registerAll(server, catalog, invoke, options);
  if (options.follow) {
    server.server.onclose = catalog.onChange(() => {
      for (const registration of registrations) registration.remove();
      registrations = registerAll(server, catalog, invoke, options);
    });
  }
  own.setup?.(server);
  return server;
}

function othersIn({ resources, prompts }: Catalog): Registrable[] {
  return [...resources.values(), ...prompts.values()] as Registrable[];
}

function registerAll(
  server: McpServer,
  catalog: Catalog,
  invoke: Invoke,
  { only }: ServerOptions,
): Registration[] {
  const register = (tool: ListedTool): Registration => registerTool(server, invoke, tool);
  if (only !== undefined) {
    const tool = catalog.tools.get(only);
    return tool ? [register(tool)] : [];
  }
  return [
    ...Array.from(catalog.tools.values(), register),
    ...othersIn(catalog).map((other) => other.register(server, invoke)),
  ];
}

function registerTool(
  server: McpServer,
  invoke: Invoke,
  { definition, listing }: ListedTool,
): Registration {
  const { name, inputSchema, outputSchema, ...metadata } = listing;
  const config = {
    ...metadata,
    inputSchema: listedAs(inputSchema),
    outputSchema: outputSchema && listedAs(outputSchema),
  };
  return server.registerTool(name, config, (args, sdk) => {
    const asked = { kind: 'tool', method: 'tools/call', args: args as JsonObject } as const;
    return invoke(definition, asked, sdk, ENDING) as Promise<CallToolResult>;
  });
}

/** An extension throws this for a client that has not declared it. */
function lacksCapability(error: unknown): boolean {
  return isProtocolError(error) && error.code === ErrorCode.missingCapability;
}
