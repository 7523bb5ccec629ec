import type { McpServer, McpServerOptions } from '@modelcontextprotocol/server';
import { KIND } from '../result.ts';

/** Options for the SDK's `McpServer`, such as `extensions`. */
export interface ServerSetup extends McpServerOptions {
  /** Gets each server before it connects: one for a stdio connection, or for each HTTP request. */
  setup?(server: McpServer): void;
}

/** Default-export the result from `src/server.ts`. */
export function defineServer(setup: ServerSetup): ServerSetup {
  return Object.assign(setup, { [KIND]: 'server' });
}
