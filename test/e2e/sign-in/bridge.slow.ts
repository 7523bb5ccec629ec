import { describe } from 'vitest';
import { CLIENTS, type Target } from '../../contract/clients.ts';
import { inputCases, resourceAndPromptCases, toolCases } from '../../contract/feature-cases.ts';
import { fixtureFiles } from '../../contract/fixtures.ts';
import { sharedCases, stressCases } from '../../contract/shared-cases.ts';
import { startHttpServer } from '../../support/http-server.ts';
import { usePackedProject } from '../support/http-project.ts';

const sample = {
  name: 'calculator',
  args: { operation: 'multiply', operand1: 7, operand2: 8 },
  gives: { operation: 'multiply', operands: [7, 8], result: 56 },
};

describe("the HTTP template's contract, through Claude Desktop's entry", () => {
  const setup = usePackedProject('http', { files: fixtureFiles('http') });
  let count = 0;
  const target: Target = async (env) => {
    const { sandbox, project } = setup;
    const server = await startHttpServer(sandbox, project, env);
    const name = `shop${++count}`;
    const flags = [
      '--name',
      name,
      '-a',
      'claude-desktop',
      '-H',
      `Authorization: Bearer ${server.key}`,
    ];
    await sandbox.mcpInstall(['register', server.url, '--no-verify', ...flags], { reject: true });
    const entry = sandbox.readJson('~/.config/Claude/claude_desktop_config.json').mcpServers[name];
    return { ...server, bridge: { ...entry, env: sandbox.env } };
  };
  const subject = { target, transport: 'http' as const, sample };

  describe.each(CLIENTS)('$label', (kind) => {
    const session = sharedCases(subject, kind);
    stressCases(subject, kind, session);
    toolCases(session);
    inputCases(subject, kind, session);
    resourceAndPromptCases(subject, kind, session);
  });
});
