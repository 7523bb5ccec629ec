import {
  CallToolResultSchema,
  InitializeResultSchema,
  ListToolsResultSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { isError } from '../../src/probe/findings.ts';
import { envelopeFindings } from '../../src/probe/rules/envelopes.ts';
import { shapeFindings } from '../../src/probe/rules/results.ts';
import { tool } from './support/server.mjs';

// The official 1.x client is the judge: an error is reported just when it would reject the reply.

const schema = { type: 'object', properties: { a: {} }, required: [] };
const HANDSHAKE = {
  capabilities: { tools: { listChanged: true }, resources: { subscribe: true }, logging: {} },
  serverInfo: { name: 'a', version: '1', title: 'A' },
  instructions: 'Use it.',
};
const annotations = { title: 'A', readOnlyHint: true, openWorldHint: false };
const PAGE = {
  tools: [
    tool('a', {
      title: 'A',
      inputSchema: schema,
      outputSchema: { ...schema },
      annotations,
      icons: [],
      _meta: {},
    }),
  ],
  nextCursor: 'b',
};
const RESULT = {
  content: [
    { type: 'text', text: 'a', annotations: { audience: [] }, _meta: {} },
    { type: 'image', data: 'aGk=', mimeType: 'image/png' },
    { type: 'resource', resource: { uri: 'a:b', blob: 'aGk=' } },
    { type: 'resource_link', uri: 'a:b', name: 'b' },
  ],
  structuredContent: {},
  isError: false,
};

/** Copies of a value, in each of which one field at any depth is absent or holds something else. */
function* spoil(value: any, kept: string[]): Generator<any> {
  if (typeof value !== 'object') return;
  for (const key of Object.keys(value)) {
    const others =
      Array.isArray(value) || kept.includes(key) ? [] : [undefined, null, true, 7, 'data:,'];
    for (const other of [...others, ...spoil(value[key], kept)]) {
      yield JSON.parse(JSON.stringify(Object.assign(structuredClone(value), { [key]: other })));
    }
  }
}

const judge = (handshake: any, page: any, era: 'legacy' | 'modern' = 'legacy') =>
  envelopeFindings({ era, handshake }, { tools: page.tools, pages: [page] });

test.for([
  [
    'handshake',
    HANDSHAKE,
    InitializeResultSchema.omit({ protocolVersion: true }),
    (one: any) => judge(one, PAGE),
  ],
  ['tool list', PAGE, ListToolsResultSchema, (one: any) => judge(HANDSHAKE, one)],
  ['result', RESULT, CallToolResultSchema, (one: any) => shapeFindings('a', one, 'legacy')],
] as const)('a spoilt %s', ([kind, sample, official, findingsOf]) => {
  // Other rules speak where these are missing.
  const kept = kind === 'tool list' ? ['tools', 'name'] : ['content'];
  const copies = [sample, ...spoil(sample, kept)];
  expect(copies.length).toBeGreaterThan(50);
  const differing = copies.filter(
    (one) => findingsOf(one).some(isError) === official.safeParse(one).success,
  );
  expect(differing).toEqual([]);
});

test('only a modern server may have output that is not an object', () => {
  const tools = [tool('a', { outputSchema: { type: 'array' } })];
  const page = { tools, resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
  expect(judge(HANDSHAKE, page, 'modern')).toEqual([]);
  expect(judge(HANDSHAKE, page)).toMatchObject([{ rule: 'schema', severity: 'error', tool: 'a' }]);
});
