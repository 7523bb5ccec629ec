import { isObject } from '../core/objects.ts';
import { LARGEST_MESSAGE } from './channels/channel.ts';
import { ask, type Connection } from './connection.ts';
import { errorFinding, ProbeFailure } from './findings.ts';
import { type Fields, METHOD_NOT_FOUND, type Tool } from './protocol.ts';
import { describeError } from './replies.ts';

const MOST_PAGES = 2000;
const MOST_TOOLS = 20_000;

export interface ToolList {
  tools: Tool[];
  /** As they came, for the rules about their envelope. None if the server has no tools at all. */
  pages: Fields[];
}

/** Follows the pages of `tools/list`, for a bounded time and size. */
export async function listTools(connection: Connection): Promise<ToolList> {
  const list: ToolList = { tools: [], pages: [] };
  const cursors = new Set<unknown>();
  const deadline = performance.now() + connection.session.options.timeoutMs;
  let [params, bytes] = [{} as Fields, 0];
  while (true) {
    const reply = await ask(connection, 'tools/list', params);
    if (reply.error) {
      const offersTools = connection.capabilities.tools || list.pages.length > 0;
      if (!offersTools && reply.error.code === METHOD_NOT_FOUND) return list;
      const evidence = [...connection.session.stderrTail(), ...describeError(reply.error)];
      throw badList('was refused', "Correct what the server's error names.", evidence);
    }
    const { tools, nextCursor } = reply.result;
    if (!Array.isArray(tools) || !tools.every(isTool)) {
      const hint = 'Return {"tools": [...]}, and give every tool a "name".';
      throw badList('is not a list of named tools', hint, [JSON.stringify(reply.result)]);
    }
    list.pages.push(reply.result);
    for (const tool of tools) list.tools.push(tool);
    bytes += reply.bytes;

    const hint = 'Give each page a new "nextCursor", and leave it out of the last page.';
    if (list.tools.length > MOST_TOOLS || bytes > LARGEST_MESSAGE) {
      throw badList(`has more than ${MOST_TOOLS} tools or ${LARGEST_MESSAGE / 2 ** 20} MB`, hint);
    }
    if (typeof nextCursor !== 'string' || nextCursor === '') return list;
    if (cursors.has(nextCursor)) throw badList('never ends: a cursor repeats', hint, [nextCursor]);
    if (cursors.add(nextCursor).size === MOST_PAGES || performance.now() > deadline) {
      throw badList(`had not ended after ${cursors.size} pages`, hint);
    }
    params = { cursor: nextCursor };
  }
}

export function isTool(tool: unknown): tool is Tool {
  return isObject(tool) && typeof tool.name === 'string';
}

function badList(problem: string, hint: string, evidence?: string[]): ProbeFailure {
  return new ProbeFailure(errorFinding('bad-result', `The tool list ${problem}.`, hint, evidence));
}
