import { describe } from 'vitest';
import { hasFeature } from '../../src/core/project.ts';
import { CLIENTS } from './clients.ts';
import { inputCases, resourceAndPromptCases, toolCases } from './feature-cases.ts';
import { fixtureFiles } from './fixtures.ts';
import { javascriptCases } from './javascript-cases.ts';
import { sharedCases, stressCases } from './shared-cases.ts';
import { TYPESCRIPT_TEMPLATES, useProject } from './targets.ts';

const sample = {
  name: 'calculator',
  args: { operation: 'multiply', operand1: 7, operand2: 8 },
  gives: { operation: 'multiply', operands: [7, 8], result: 56 },
};

describe.each(TYPESCRIPT_TEMPLATES)('%s', (template) => {
  const { target, transport } = useProject(template, fixtureFiles(template));
  const subject = { target, transport, sample };

  describe.each(CLIENTS)('$label', (kind) => {
    const session = sharedCases(subject, kind);
    stressCases(subject, kind, session);
    toolCases(session);
    javascriptCases(session, hasFeature({ template }, 'sdk'));
    inputCases(subject, kind, session);
    if (hasFeature({ template }, 'sdk')) resourceAndPromptCases(subject, kind, session);
  });
});
