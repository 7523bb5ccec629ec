import type { McpServer } from '@modelcontextprotocol/server';
import type { Named } from '../catalog.ts';
import type { JsonObject, Schema } from '../schema.ts';
import type { ToolContext } from '../tool.ts';
import type { Invoke } from './invoke.ts';

export interface Registration {
  remove(): void;
}

/** Suggests values for what the user has typed so far. `given` holds the other arguments. */
export type Completer = (
  typed: string,
  given: Record<string, string>,
  context: ToolContext,
) => string[] | Promise<string[]>;

/** A resource or prompt, ready to be added to any number of servers. */
export interface Registrable extends Named {
  /** By the name of the variable or argument. */
  complete?: Partial<Record<string, Completer>>;
  register(server: McpServer, invoke: Invoke): Registration;
}

/**
 * Hands the SDK a schema that was converted once, at start-up. It lets every value through, since
 * `runCall` runs the Zod schema itself, after middleware, and reports a mismatch with an error code.
 */
export function listedAs(json: JsonObject): Schema {
  const jsonSchema = { input: () => json, output: () => json };
  return {
    '~standard': { version: 1, vendor: 'mcp', validate: (value) => ({ value }), jsonSchema },
  };
}
