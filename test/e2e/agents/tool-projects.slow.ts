import { expect, test } from 'vitest';
import { agentWithTools } from './tools.ts';

const CALLS = ['far peek_a', 'far peek_denied'];

test.for([
  ['claude-code', 'project', 'src'],
  ['claude-code', 'project', '.'],
  ['claude-code', 'local', 'src'],
  ['claude-code', 'local', '../linked'],
  ['opencode', 'project', 'src'],
] as const)('%s obeys --deny in %s scope, when started in %s', async ([id, scope, cwd]) => {
  const agent = await agentWithTools(id);
  agent.write('src/file', '');
  const git = (...args: string[]) =>
    agent.run('git', ['-c', 'user.name=a', '-c', 'user.email=a@a.test', ...args], { reject: true });
  await git('init');
  await git('commit', '--allow-empty', '-m', 'First');
  await git('worktree', 'add', '../linked');
  await agent.register('far', 'peek_a peek_denied', '--scope', scope);
  await agent.install('tools', 'far', '--deny', 'peek_denied');
  const { called, offered, output } = await agent.tryCalls(CALLS, { cwd });
  expect([called, offered], output).toEqual([['far peek_a'], ['peek_a']]);
});
