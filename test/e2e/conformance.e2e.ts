import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { HTTP_TEMPLATES, MODERN, startHttpServer } from '../support/http-server.ts';
import { ROOT } from '../support/sandbox.ts';
import {
  type Check,
  fixtureFiles,
  runConformance,
  scoredScenarios,
} from './support/conformance.ts';
import { usePackedProject } from './support/http-project.ts';

const LEGACY = '2025-11-25';
const PAGE = readFileSync(join(ROOT, 'docs/http.md'), 'utf8');

/** Scenarios for what is not offered, in both templates and revisions unless one is named. */
const EXCUSED = [
  // Logs go to stderr.
  { scenarios: /^(logging-set-level|tools-call-with-logging)$/, revision: LEGACY },
  { scenarios: /^resources-(un)?subscribe$/, revision: LEGACY },
  // Unscored. A stream cannot be resumed.
  { scenarios: /^server-sse-polling$/, revision: LEGACY },
  // Unscored. The extension is served only by a project that adds it.
  { scenarios: /^tasks-/, revision: MODERN },
  // It serves tools only.
  { scenarios: /^(resources-|prompts-|sep-2164-resource-not-found$)/, template: 'raw-http' },
  { scenarios: /^completion-complete$/, template: 'raw-http' },
  { scenarios: /^input-required-result-non-tool-request$/, template: 'raw-http' },
  { scenarios: /^caching$/, template: 'raw-http', revision: MODERN },
];

const isExcused = (scenario: string, template: string, revision: string) =>
  EXCUSED.some(
    (row) =>
      row.scenarios.test(scenario) &&
      (row.template ?? template) === template &&
      (row.revision ?? revision) === revision,
  );

const faults = (checks: Check[]) =>
  checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');

const passes = (checks: Check[]) =>
  checks.some(({ status }) => status === 'SUCCESS') && faults(checks).length === 0;

describe.each(HTTP_TEMPLATES)('%s', (template) => {
  const kinds = template === 'http' ? ['tools', 'resources', 'prompts'] : ['tools'];
  const setup = usePackedProject(template, { files: fixtureFiles(kinds) });

  test.each([MODERN, LEGACY])('passes exactly what the manual says of %s', async (revision) => {
    const server = await startHttpServer(setup.sandbox, setup.project);
    onTestFinished(async () => void (await server.stop()));
    const results = await runConformance(setup.sandbox, server, revision);
    for (const [scenario, checks] of results) {
      expect
        .soft(passes(checks), `${scenario}: ${JSON.stringify(faults(checks))}`)
        .toBe(!isExcused(scenario, template, revision));
    }
    // Where the scenario is excused for lists that the server lacks, its tools must still pass.
    const caching = faults(results.get('caching') ?? []);
    expect(caching.filter(({ id }) => !/prompts|resources/.test(id))).toEqual([]);

    const scored = await scoredScenarios(revision);
    const passed = scored.filter((scenario) => passes(results.get(scenario)!));
    const row = new RegExp(`^\\| \`${template}\` \\| (.+) \\| (.+) \\|$`, 'm').exec(PAGE)!;
    expect(row[revision === MODERN ? 1 : 2]).toBe(`${passed.length} of ${scored.length}`);
  });
});
