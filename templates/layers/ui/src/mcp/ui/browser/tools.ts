import type { ContentBlock } from '../../result.ts';
import type { Tool } from '../../tool.ts';
import { request } from './host.ts';

/** The arguments that a tool takes. `T` is `typeof tool`. */
export type ArgsOf<T> = T extends Tool<infer _Args, infer _Result, infer Given> ? Given : never;
/** What its `output` describes. Without one, the tool's object or text. */
export type DataOf<T> = T extends Tool<infer _Args, infer Result, infer _Given> ? Result : never;

export interface CallResult {
  content?: ContentBlock[];
  structuredContent?: { error?: { code?: string; message?: string } };
  isError?: boolean;
}

/** A tool has failed. `code` is that of its `ToolError`. */
export class CallError extends Error {
  readonly code: string | undefined;

  constructor(result: CallResult) {
    const { code, message } = result.structuredContent?.error ?? {};
    super(message ?? (textOf(result) || 'The tool failed.'));
    this.code = code;
  }
}

let running = 0;

/** Calls a tool of this server, through the host: `callTool<typeof tool>(name, args)`. */
export async function callTool<T>(name: string, args: ArgsOf<T>): Promise<DataOf<T>> {
  return dataOf<T>(await requestCall(name, args));
}

export async function requestCall(name: string, args: unknown): Promise<CallResult> {
  running++;
  try {
    return await request<CallResult>('tools/call', { name, arguments: args });
  } finally {
    running--;
  }
}

export function isCalling(): boolean {
  return running > 0;
}

/** Throws if the call failed. */
export function dataOf<T>(result: CallResult): DataOf<T> {
  if (result.isError) throw new CallError(result);
  return (result.structuredContent ?? textOf(result)) as DataOf<T>;
}

function textOf({ content = [] }: CallResult): string {
  return content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
}
