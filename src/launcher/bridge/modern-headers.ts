import { isObject, itemsOf } from '../../core/objects.ts';
import { callHeaders, HEADER_KEYWORD, nameHeader } from '../../probe/header-parameters.ts';
import { fieldsOf, stringOf, type Tool } from '../../probe/protocol.ts';
import type { Message } from '../message.ts';

/** The parameter that `Mcp-Name` repeats, by the part of the method before its slash. */
const NAMED_BY = new Map([
  ['tools', 'name'],
  ['prompts', 'name'],
  ['events', 'name'],
  ['resources', 'uri'],
  ['tasks', 'taskId'],
]);

/** What a modern request repeats in headers over HTTP, which an agent on stdio knows nothing of. */
export class ModernHeaders {
  /** The tools that have arguments to repeat. */
  readonly #tools = new Map<string, Tool>();

  /** Takes note of a page of tools. */
  learn({ json }: Message): void {
    for (const tool of itemsOf(fieldsOf(json.result).tools).filter(isObject)) {
      const name = stringOf(tool.name);
      if (JSON.stringify(tool).includes(HEADER_KEYWORD)) this.#tools.set(name, { ...tool, name });
      else this.#tools.delete(name);
    }
  }

  of({ params, method = '' }: Message, version: string): Record<string, string> {
    const name = params[NAMED_BY.get(method.split('/', 1)[0] as string) ?? ''];
    const tool = method === 'tools/call' && this.#tools.get(stringOf(name));
    const named = tool
      ? callHeaders(tool, fieldsOf(params.arguments))
      : typeof name === 'string' && nameHeader(name);
    return { 'mcp-protocol-version': version, 'mcp-method': method, ...named };
  }
}
