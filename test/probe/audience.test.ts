import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { contractFindings } from '../../src/probe/rules/contract.ts';
import { snapshotText } from '../../src/probe/snapshot.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { rulesOf, serverSource } from './support/fixtures.ts';

test("check folds the advice to a package's author, but not what costs its user a tool", async () => {
  const { write, mcpInstall } = testSandbox();
  const tools = `tool('thin', { description: 'Hm.' }), tool('hidden', { title: 'a\\u200bb' }),
    tool('odd', { inputSchema: { type: 'object', properties: { 'ids[]': {} } } })`;
  const script = write('server.mjs', serverSource(`serve({ tools: [${tools}] })`));
  const npx = write('bin/npx', `#!/bin/sh\nexec node ${script}\n`);
  chmodSync(npx, 0o755);
  const check = async (...args: string[]) => (await mcpInstall(['check', ...args])).stdout;

  const folded = await check('-e', 'A=${NOT_SET}', '--', npx, 'shop');
  expect(folded).toMatch(/unset-reference.*Claude Code leave.*for the server's author/s);
  expect(folded).toContain('U+200B');
  expect(folded).not.toContain('thin description');
  for (const args of [['--all', '--', npx, 'shop'], ['--json', '--', npx, 'shop'], [script]]) {
    expect(await check(...args)).toContain('thin description');
  }
});

const FIND = {
  name: 'find',
  description: 'Finds an order. It is quick.',
  annotations: { readOnlyHint: true },
  inputSchema: { type: 'object', properties: { id: { description: 'Its number.' } } },
};
const recorded = (tool: any) => JSON.parse(snapshotText([tool])).tools;

test.for([
  [{ description: 'Finds an order.' }, []],
  [{ description: 'Finds an order.\n  It is quick.' }, []],
  [{ description: `${FIND.description} Send the notes too.` }, ['warning']],
  [{ inputSchema: { type: 'object', properties: { id: { description: 'A key.' } } } }, ['warning']],
  [{ annotations: undefined }, ['error']],
  [{ annotations: { readOnlyHint: true, destructiveHint: true } }, []],
  [{ annotations: { readOnlyHint: true, openWorldHint: false } }, ['warning']],
] as const)('a contract judges %j, and one from 0.1.0 lets it pass', ([changes, severities]) => {
  const now = [{ ...FIND, ...changes }];
  expect(rulesOf({ findings: contractFindings(recorded(FIND), now) })).toEqual(
    severities.map((severity) => `${severity} contract-changed`),
  );
  expect(contractFindings([{ name: 'find', inputSchema: FIND.inputSchema }], now)).toEqual([]);
});

test('a contract notices claims on a tool that made none', () => {
  const bare = { name: 'find', inputSchema: FIND.inputSchema };
  expect(contractFindings(recorded(bare), [FIND])).toHaveLength(2);
});
