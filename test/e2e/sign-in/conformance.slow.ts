import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createSandbox } from '../../support/sandbox.ts';
import { installedSuite, scoredScenarios } from '../support/conformance.ts';
import { openLoopback } from '../support/loopback.ts';
import { packed } from '../support/packed.ts';
import { node24 } from '../support/tools.ts';

const sandbox = createSandbox(packed());
const network = await openLoopback(sandbox);
afterAll(async () => {
  await network.close();
  sandbox.remove();
});

/** The suite's provider redirects at once. */
const BROWSER = sandbox.write('browser', `#!/bin/sh\nexec node -e 'fetch(process.argv[1])' "$1"\n`);
chmodSync(BROWSER, 0o755);

const scenarios = (await scoredScenarios('2026-07-28', 'client')).filter((it) =>
  it.startsWith('auth/'),
);

test.for(scenarios)('login passes %s', async (scenario) => {
  const client = `node ${join(import.meta.dirname, 'conformance-client.mjs')}`;
  const args = [
    join(await installedSuite(), 'dist/index.js'),
    'client',
    '--command',
    client,
    '--scenario',
    scenario,
  ];
  const { exitCode, stdout, stderr } = await network.run(
    join(await node24(), 'node'),
    [...args, '--timeout', '120000', '-o', sandbox.at('results')],
    { env: { BROWSER } },
  );
  expect(exitCode, stdout + stderr).toBe(0);
});
