import { test } from 'vitest';
import { LIBRARY } from '../scaffold/openapi/support.ts';
import { releasedDist } from '../support/released.ts';
import { upgradeInUse } from './support/upgrade.ts';

const dist = await releasedDist();
const ADDONS = ['--with', 'cli,fetch,openapi', '--openapi', LIBRARY, '--allow-writes'];

test.skipIf(!dist).each([
  ['sdk', ADDONS],
  ['raw', ADDONS],
  ['http', [...ADDONS, '--with', 'oauth']],
  ['raw-http', [...ADDONS, '--with', 'oauth']],
  ['python', []],
])(
  '%s from 0.1.0 passes its pipeline once upgraded (needs git history)',
  async (template, flags) => {
    await upgradeInUse(dist!, template, flags);
  },
);
