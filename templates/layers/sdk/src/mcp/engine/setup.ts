import type { McpServer, McpServerOptions } from '@modelcontextprotocol/server';
import { KIND } from '../result.ts';

/** Options for the SDK's `McpServer`, such as `extensions`. */
export interface ServerSetup extends McpServerOptions {
  /**
   * Gets each server before it connects: one for a stdio connection, or for each HTTP request. So
   * keep it quick, and keep state at the top of the module. What it registers gets no middleware,
   * time limit or hiding of errors.
   */
  setup?(server: McpServer): void;
}

/**
 * Default-export the result from `src/server.ts`. Under `dev` on stdio, a connection keeps the
 * extensions that it began with while a reload gives the tools new ones, so reconnect after a save.
 */
export function defineServer(setup: ServerSetup): ServerSetup {
  return Object.assign(setup, { [KIND]: 'server' });
}
