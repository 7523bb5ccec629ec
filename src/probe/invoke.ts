import { usageError } from '../core/errors.ts';
import { suggest } from '../core/suggest.ts';
import { ask, type Connection } from './connection.ts';
import { asFailure, clip, errorFinding, ProbeFailure, quote } from './findings.ts';
import { callHeaders } from './header-parameters.ts';
import type { Fields, Tool } from './protocol.ts';
import type { Reply } from './replies.ts';
import type { RequestOptions } from './session.ts';

/** A tool that is not in the list is never called: the name may mean something else to the server. */
export function findTool(tools: Tool[], name: string, kind = 'tool'): Tool {
  const tool = tools.find((candidate) => candidate.name === name);
  if (tool) return tool;
  const names = tools.map((candidate) => clip(candidate.name, 128));
  const hint = names.length > 0 ? suggest(name, names) : 'It offers none: run mcp-install check.';
  const message = `The server has no ${kind} ${quote(name)}.`;
  throw usageError(
    `unknown-${kind}`,
    message,
    name.includes('://') ? 'To read a resource, use call --resource URI.' : hint,
  );
}

export async function invoke(
  connection: Connection,
  tool: Tool,
  args: Fields,
  options: RequestOptions = {},
  answers: Fields = {},
): Promise<Reply> {
  const headers = connection.era === 'modern' ? callHeaders(tool, args) : {};
  const params = { name: tool.name, arguments: args, ...answers };
  try {
    return await ask(connection, 'tools/call', params, { ...options, headers });
  } catch (error) {
    const { reason, finding } = asFailure(error);
    const about = (message: string): string =>
      message.replace('tools/call', () => quote(tool.name));
    if (reason !== 'exited') {
      throw new ProbeFailure({ ...finding, message: about(finding.message) }, reason);
    }
    const message = finding.message.replace(/\.$/, () => ` ${quote(tool.name)}.`);
    const hint = 'Catch what a tool throws and return it with "isError": true, and keep serving.';
    throw new ProbeFailure(errorFinding('early-exit', message, hint, finding.evidence), reason);
  }
}
