import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  type Transport,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Catalog } from '../catalog.ts';
import { createServer } from '../engine/server.ts';
import { ErrorCode, failure, type Message, RpcError } from '../jsonrpc.ts';
import { log } from '../log.ts';
import type { Engine, Send } from './connection.ts';

/** Runs the SDK over our connection. Its own stdio transport drops calls when stdin closes. */
export function attachEngine(catalog: Catalog, send: Send): Engine {
  const transport: Transport = {
    start: async () => {},
    send: async (message) => send(message as Message),
    close: async () => transport.onclose?.(),
  };
  const { close } = serveStdio(({ era }) => createServer(catalog, { era, follow: true }), {
    transport,
    onerror: (error) => log('warn', 'protocol_error', { error: error.message }),
  });

  function receive(message: Message): void {
    const { id } = message as { id?: unknown };
    // The SDK is stricter than JSON-RPC, and never answers a request that it cannot read.
    if (id !== undefined && 'method' in message && !isJSONRPCRequest(message)) {
      send(failure(id, new RpcError(ErrorCode.invalidRequest, 'Not a valid MCP request.')));
    } else transport.onmessage?.(message as JSONRPCMessage);
  }

  return { receive, close };
}
