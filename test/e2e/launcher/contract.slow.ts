import { beforeAll, describe } from 'vitest';
import { CLIENTS, type Program } from '../../contract/clients.ts';
import { inputCases, resourceAndPromptCases, toolCases } from '../../contract/feature-cases.ts';
import { fixtureFiles } from '../../contract/fixtures.ts';
import { javascriptCases } from '../../contract/javascript-cases.ts';
import { sharedCases, stressCases } from '../../contract/shared-cases.ts';
import { stdioCases } from '../../contract/stdio-cases.ts';
import { useProject } from '../../contract/targets.ts';

const PAST = 'const now = Date.now; Date.now = () => now() - 601e3';
const sample = {
  name: 'calculator',
  args: { operation: 'multiply', operand1: 7, operand2: 8 },
  gives: { operation: 'multiply', operands: [7, 8], result: 56 },
};

describe.each([
  ['sdk', ['--lazy', '--log-payloads']],
  ['raw', ['--lazy']],
  ['raw', ['--log']],
] as const)('%s through the launcher with %j', (template, flags) => {
  const { sandbox, project } = useProject(template, fixtureFiles(template));
  beforeAll(async () => {
    const register = ['register', '--name', 'shop', '-a', 'claude-code', ...flags];
    await sandbox.mcpInstall([...register, '--', process.execPath, project.entry], {
      reject: true,
    });
  });
  const target = (env: Record<string, string>): Program => {
    const { command, args } = sandbox.readJson('~/.claude.json').mcpServers.shop;
    return { command, args, env: { ...sandbox.env, ...env }, cwd: sandbox.home };
  };
  const subject = { target, transport: 'stdio', sample } as const;

  describe.each(CLIENTS)('$label', (kind) => {
    const session = sharedCases(subject, kind);
    stressCases(subject, kind, session);
    toolCases(session);
    javascriptCases(session, template === 'sdk');
    inputCases(subject, kind, session);
    if (template === 'sdk') resourceAndPromptCases(subject, kind, session);
  });

  stdioCases(target, () => ({ NODE_OPTIONS: `-r ${sandbox.write('past.cjs', PAST)}` }), {
    startsLate: flags[0] === '--lazy',
  });
});
