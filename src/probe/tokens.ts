import { estimateTokens } from '../core/tokens.ts';
import type { Tool } from './protocol.ts';

/** A rough count of what these tools and a server's instructions add to the model's context. */
export function tokensFor(tools: Tool[], instructions = ''): number {
  const shown = tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    inputSchema,
  }));
  const text = (tools.length > 0 ? JSON.stringify(shown) : '') + instructions;
  return estimateTokens(text);
}
