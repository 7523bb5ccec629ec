import { isObject, itemsOf } from '../core/objects.ts';

export const MODERN_VERSION = '2026-07-28';
export const LEGACY_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];
export const META = 'io.modelcontextprotocol/';
export const METHOD_NOT_FOUND = -32601;

/** `modern` has no handshake; `legacy` is opened by `initialize`. */
export type Era = 'modern' | 'legacy';

export type Fields = Record<string, unknown>;

/** JSON-RPC, trusted no further than `asMessage` checks. */
export interface Message {
  jsonrpc: '2.0';
  id?: unknown;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: unknown;
}

export interface Identity {
  name: string;
  version: string;
}

/** Only the name is known to be well formed: the rest is for the rules to judge. */
export interface Tool extends Fields {
  name: string;
}

export interface ToolResult extends Fields {
  content?: unknown;
  structuredContent?: unknown;
  isError?: unknown;
}

export function fieldsOf(value: unknown): Fields {
  return isObject(value) ? value : {};
}

export function stringOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function asMessage(value: unknown): Message | undefined {
  if (!isObject(value) || value.jsonrpc !== '2.0') return undefined;
  const whole = typeof value.method === 'string' || 'result' in value || 'error' in value;
  return whole ? (value as unknown as Message) : undefined;
}

export function textBlocksOf({ content }: ToolResult): string[] {
  return itemsOf(content)
    .map(fieldsOf)
    .flatMap(({ type, text }) => (type === 'text' && typeof text === 'string' ? [text] : []));
}

/** Past this, walking or printing a value would overflow the stack. */
export const DEEPEST_NESTING = 200;

export function nestsTooDeeply(value: unknown, room = DEEPEST_NESTING): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return room === 0 || Object.values(value).some((item) => nestsTooDeeply(item, room - 1));
}
