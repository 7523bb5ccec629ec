import { expect, test } from 'vitest';
import { agentWithTools, type Start } from './tools.ts';

const without = (pattern: RegExp) => (args: string[]) => args.filter((it) => !pattern.test(it));

/** Each agent started so that it would ask, with nobody there to answer. */
const ASKING: Record<string, Start & { settings?: [string, object] }> = {
  'claude-code': { args: without(/^(--allowedTools|mcp__far)$/) },
  codex: {
    args: (args) =>
      args.map((it) =>
        it.replace('far.default_tools_approval_mode="approve"', 'near.enabled=true'),
      ),
  },
  gemini: { args: without(/^--yolo$/) },
  qwen: { args: (args) => args.map((it) => it.replace('--yolo', '--approval-mode=default')) },
  opencode: { settings: ['~/.config/opencode/opencode.json', { permission: { '*': 'ask' } }] },
  kilo: { settings: ['~/.config/kilo/kilo.json', { permission: { '*': 'ask' } }] },
  goose: { env: { GOOSE_MODE: 'approve' } },
  grok: { args: without(/^--always-approve$/) },
};

test.for(Object.keys(ASKING))('%s calls an approved tool unasked, and no other', async (id) => {
  const { settings, ...start } = ASKING[id]!;
  const agent = await agentWithTools(id);
  if (settings) agent.merge(...settings);
  await agent.register('near', 'poke poke_more');
  await agent.install('tools', 'near', '--approve', 'poke');
  const { called, output } = await agent.tryCalls(['near poke', 'near poke_more'], start);
  expect(called, output).toEqual(['near poke']);
});

test("Amp puts an approval before the user's wider rule", async () => {
  const { register, merge, install, network } = await agentWithTools('amp');
  await register('near', 'poke poke_more');
  merge('~/.config/amp/settings.json', { 'amp.permissions': [{ tool: 'mcp__*', action: 'ask' }] });
  await install('tools', 'near', '--approve', 'poke');
  for (const [tool, action] of [
    ['poke', 'allow'],
    ['poke_more', 'ask'],
  ]) {
    const args = ['permissions', 'test', `mcp__near__${tool}`];
    const { stdout } = await network.run('amp', args, { env: { AMP_API_KEY: 'dummy' } });
    expect(stdout).toContain(`action: ${action}`);
  }
});
