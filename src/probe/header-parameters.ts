import { type Fields, fieldsOf, type Tool } from './protocol.ts';
import { propertiesOf } from './schema.ts';

export const HEADER_KEYWORD = 'x-mcp-header';

export interface HeaderParameter {
  path: string[];
  schema: Fields;
}

/** The arguments marked to travel as headers too. Only `properties` lead to one. */
export function headerParameters(schema: unknown, path: string[] = []): HeaderParameter[] {
  return Object.entries(propertiesOf(schema)).flatMap(([name, child]) => {
    const own = { path: [...path, name], schema: fieldsOf(child) };
    return HEADER_KEYWORD in own.schema ? [own] : headerParameters(child, own.path);
  });
}

export function isHeaderName(name: unknown): name is string {
  return typeof name === 'string' && /^[\w!#$%&'*+.^`|~-]+$/.test(name);
}

/** What a modern call over HTTP repeats from its body, for gateways to route by. */
export function callHeaders(tool: Tool, args: Fields): Record<string, string> {
  const headers = nameHeader(tool.name);
  for (const { path, schema } of headerParameters(tool.inputSchema)) {
    const value = path.reduce<unknown>((parent, name) => fieldsOf(parent)[name], args);
    const name = schema[HEADER_KEYWORD];
    if (isHeaderName(name) && ['string', 'number', 'boolean'].includes(typeof value)) {
      headers[`mcp-param-${name}`] = encode(String(value));
    }
  }
  return headers;
}

/** For a tool's or a prompt's name, or a resource's URI. */
export function nameHeader(name: string): Record<string, string> {
  return { 'mcp-name': encode(name) };
}

function encode(value: string): string {
  const plain = /^[!-~]([ -~]*[!-~])?$/.test(value) && !/^=\?base64\?.*\?=$/.test(value);
  return plain ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;
}
