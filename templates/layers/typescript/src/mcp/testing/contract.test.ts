import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../root.mjs';
import { useServer } from './server.ts';

// What clients rely on is recorded in test/contracts, one file per tool, so that a breaking change
// shows in review. To accept one, run the tests with --update and commit the result.

const FOLDER = join(ROOT, 'test/contracts');
const server = useServer({ env: { MCP_VERIFY: '1' } });

/** Rewording breaks no client. */
function withoutProse(key: string, value: unknown): unknown {
  return (key === 'title' || key === 'description') && typeof value === 'string'
    ? undefined
    : value;
}

test('every tool keeps its recorded contract', async () => {
  for (const { name, inputSchema, outputSchema, annotations } of await server.tools()) {
    const file = join(FOLDER, `${name}.snap`);
    // A new tool is recorded by its first test run outside CI.
    if (process.env.CI && !existsSync(file)) continue;
    const contract = JSON.stringify({ inputSchema, outputSchema, annotations }, withoutProse, 2);
    await expect(`${contract}\n`, name).toMatchFileSnapshot(file);
  }
});

test('no recorded tool has gone', async () => {
  const offered = (await server.tools()).map(({ name }) => name);
  const files = existsSync(FOLDER) ? readdirSync(FOLDER) : [];
  const recorded = files.filter((file) => file.endsWith('.snap'));
  const gone = recorded.filter((file) => !offered.includes(basename(file, '.snap')));
  expect(gone, 'If this is on purpose, delete these from test/contracts').toEqual([]);
});
