import { existsSync, readFileSync } from 'node:fs';
import { CodedError, messageOf } from '../core/errors.ts';
import { fieldsOf, nestsTooDeeply, type Tool } from './protocol.ts';
import { isTool } from './tools.ts';

const FORMAT = 1;

/** The tools in a contract file, or undefined if there is none yet. */
export function readSnapshot(file: string): Tool[] | undefined {
  if (!existsSync(file)) return undefined;
  const refuse = (problem: string, hint: string): CodedError =>
    new CodedError('bad-contract', `${file} ${problem}`, { hint });
  const otherFile = 'Restore it, or name another file: --update overwrites only a contract.';
  let document: unknown;
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
    if (!text.trim()) return undefined;
    document = JSON.parse(text);
  } catch (error) {
    throw refuse(`cannot be read as JSON in UTF-8: ${messageOf(error)}`, otherFile);
  }
  const { contractVersion, tools } = fieldsOf(document);
  if (typeof contractVersion === 'number' && contractVersion > FORMAT) {
    throw refuse('was written by a newer release.', 'Upgrade create-mcp-server.');
  }
  const whole = Array.isArray(tools) && tools.every(isTool) && !nestsTooDeeply(tools);
  if (contractVersion === FORMAT && whole) return tools;
  throw refuse('is not a contract that check wrote.', otherFile);
}

/** In name order, so that a review shows only what changed. */
export function snapshotText(tools: Tool[]): string {
  const contract = tools
    .map(({ name, description, annotations, inputSchema, outputSchema }) => ({
      name,
      // Empty rather than absent, which would mean that they were not recorded.
      description: description ?? '',
      annotations: annotations ?? {},
      inputSchema,
      outputSchema,
    }))
    .toSorted((one, other) => (one.name < other.name ? -1 : 1));
  return `${JSON.stringify({ contractVersion: FORMAT, tools: contract }, null, 2)}\n`;
}
