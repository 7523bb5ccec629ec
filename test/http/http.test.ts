import { describe } from 'vitest';
import { HTTP_TEMPLATES } from '../support/http-server.ts';
import { httpCases, SITES } from './all-cases.ts';
import { settingCases } from './guard-cases.ts';
import { useHttpProject } from './support.ts';

describe.each(HTTP_TEMPLATES)('%s', (template) => {
  const setup = useHttpProject({ template }, SITES);

  httpCases(setup, template === 'http' ? 'LEDGER://all' : undefined);
  // No engine takes part in these.
  if (template === 'raw-http') {
    describe('settings', () => settingCases(setup, () => setup.project.read('dist/index.js')));
  }
});
