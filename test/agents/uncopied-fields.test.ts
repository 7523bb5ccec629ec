import { expect, test } from 'vitest';
import { readCopy } from '../../src/agents/copy.ts';
import { decodeEntry } from '../../src/agents/decode.ts';
import { findAgent } from '../../src/agents/registry.ts';

test.each([
  ['hermes', { tools: { exclude: 'drop' } }, 'tools.exclude'],
  ['hermes', { client_cert: 'me.pem' }, 'client_cert'],
  ['openclaw', { toolFilter: { include: 'read' } }, 'toolFilter.include'],
  ['pi', { toolExposure: { drop: 'deferred' } }, 'toolExposure'],
  ['copilot-jetbrains', { requestInit: { headers: { A: 'b' } } }, undefined],
])('an entry of %s with %j is kept from other agents by %s', (id, fields, field) => {
  const [agent, entry] = [findAgent(id), { url: 'https://example.test/mcp', ...fields }];
  const { obstacle, leftBehind } = readCopy(agent, entry, decodeEntry(agent, entry)!);
  expect([obstacle?.split('"')[1], leftBehind]).toEqual([field, field ? [field] : []]);
});
