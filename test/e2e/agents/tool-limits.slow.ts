import { expect, test } from 'vitest';
import { agentWithTools, toolsIn } from './tools.ts';

const AGENTS =
  'claude-code codex gemini qwen opencode kilo copilot cline continue goose crush kimi grok pi hermes';
/** It tells the model of a server's tools only once that searches for them. */
const SEARCHING = 'grok';

/** One server under `--deny`, and one under `--only` that has gained a tool since. */
async function limited(id: string, version?: string) {
  const agent = await agentWithTools(id, version);
  await agent.register('near', 'peek_a peek_denied');
  await agent.register('far', 'peek_b peek_left');
  await agent.install('tools', 'near', '--deny', 'peek_denied');
  await agent.install('tools', 'far', '--only', 'peek_b');
  agent.write('far.tools', 'peek_b peek_left peek_later');
  return agent;
}

test.for(AGENTS.split(' '))('%s neither offers nor calls a hidden tool', async (id) => {
  const agent = await limited(id);
  if (id === 'qwen')
    agent.merge('~/.qwen/settings.json', { tools: { toolSearch: { enabled: false } } });

  const shown = ['near peek_a', 'far peek_b'];
  const hidden = ['near peek_denied', 'far peek_left', 'far peek_later'];
  const { called, offered, output } = await agent.tryCalls([...shown, ...hidden], {
    args: (args) => (id === 'claude-code' ? [...args, 'mcp__near'] : args),
  });
  // Hermes calls the nearest name in place of one that it lacks.
  expect([...new Set(called)], output).toEqual(shown);
  if (id !== SEARCHING) expect(offered).toEqual(['peek_a', 'peek_b']);
});

test.for([
  ['openclaw', [['mcp', 'probe', '--json']]],
  [
    'mcporter',
    [
      ['list', 'near'],
      ['list', 'far'],
    ],
  ],
] as const)('%s lists no hidden tool', async ([id, commands]) => {
  const agent = await limited(id);
  let output = '';
  for (const args of commands) output += (await agent.network.run(id, [...args])).stdout;
  expect(toolsIn(output)).toEqual(['peek_a', 'peek_b']);
});

test('OpenCode 2, whose model calls tools from a script, cannot call a hidden one', async () => {
  const { network, read } = await limited('opencode', '2.2.5');
  const opencode = (...args: string[]) =>
    network.run('opencode', args, { env: { npm_config_offline: 'true' } });
  try {
    const connected = async () => (await opencode('mcp', 'list')).stdout.match(/connected/g);
    await expect.poll(connected, { timeout: 120_000, interval: 1000 }).toHaveLength(2);
    for (const tool of ['near.peek_a', 'near.peek_denied', 'far.peek_b', 'far.peek_later']) {
      await opencode(
        'run',
        'CALL',
        'execute',
        JSON.stringify({ code: `return(await(tools.${tool}({})))` }),
      );
    }
  } finally {
    await opencode('service', 'stop');
  }
  expect(toolsIn(read('near.calls') + read('far.calls'))).toEqual(['peek_a', 'peek_b']);
});
