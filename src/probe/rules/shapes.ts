import { isObject } from '../../core/objects.ts';
import { clip } from '../findings.ts';
import type { Fields } from '../protocol.ts';

/** The optional fields that the official clients check. A nested shape stands for an object. */
interface Shape {
  [field: string]: 'string' | 'boolean' | 'list' | Shape;
}

const LIST_CHANGED: Shape = { listChanged: 'boolean' };

export const HANDSHAKE: Shape = {
  instructions: 'string',
  _meta: {},
  serverInfo: { title: 'string', websiteUrl: 'string', icons: 'list' },
  capabilities: {
    tools: LIST_CHANGED,
    prompts: LIST_CHANGED,
    resources: { ...LIST_CHANGED, subscribe: 'boolean' },
    logging: {},
    completions: {},
    experimental: {},
  },
};

export const PAGE: Shape = { nextCursor: 'string', _meta: {} };

export const TOOL: Shape = {
  title: 'string',
  description: 'string',
  icons: 'list',
  execution: {},
  _meta: {},
  inputSchema: { properties: {}, required: 'list' },
  outputSchema: { properties: {}, required: 'list' },
  annotations: {
    title: 'string',
    readOnlyHint: 'boolean',
    destructiveHint: 'boolean',
    idempotentHint: 'boolean',
    openWorldHint: 'boolean',
  },
};

export const RESULT: Shape = { isError: 'boolean', _meta: {} };

export const BLOCK: Shape = { annotations: { audience: 'list' }, _meta: {} };

export const LEAVE_OUT =
  'Give each field its type, or leave it out: null is not the same as absent.';

/** Each field that is present with another type, for which a client drops the whole message. */
export function typeMismatches(value: Fields, shape: Shape, prefix = ''): string[] {
  return Object.entries(shape).flatMap(([field, wanted]) => {
    const held = value[field];
    if (typeof wanted === 'object' && isObject(held)) {
      return typeMismatches(held, wanted, `${prefix}${field}.`);
    }
    if (held === undefined || (Array.isArray(held) ? 'list' : typeof held) === wanted) return [];
    const type = typeof wanted === 'object' ? 'an object' : `a ${wanted}`;
    return `${prefix}${field} must be ${type}, not ${clip(JSON.stringify(held), 80)}`;
  });
}
