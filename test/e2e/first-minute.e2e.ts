import { expect, test } from 'vitest';
import { testSandbox } from '../support/test-sandbox.ts';
import { packed } from './support/packed.ts';
import { inTerminal } from './support/terminal.ts';
import { debianTool } from './support/tools.ts';

const entries = (servers: object) => JSON.stringify({ mcpServers: servers });

test('a bare mcp-install shows what needs attention, and starts nothing', async () => {
  const box = testSandbox(packed());
  const servers = {
    fine: { command: 'touch', args: ['started'] },
    lost: { command: 'node', args: [box.at('~/gone.js')] },
  };
  box.write('~/.cursor/mcp.json', entries(servers));
  const screen = await inTerminal(box, 'mcp-install', []);
  expect(screen).toMatch(/2 servers in 1 agent.*lost +Cursor.*fine +Cursor/s);
  expect(screen).toContain('lost: ~/gone.js does not exist.');
  expect(screen).toMatch(/Next\n +mcp-install doctor.*exit 0/s);
  expect(box.exists('started')).toBe(false);
});

test('a bare register asks for a source and the agents', async () => {
  const box = testSandbox(packed());
  box.write('~/.cursor/mcp.json', '{}');
  const screen = await inTerminal(box, 'mcp-install register --no-verify', [
    ['A command that', 'Down', 'Down', 'Down', 'Down', 'Enter'],
    ['Which command?', "notes-mcp ~/notes 'a b'", 'Enter'],
    ['Cursor (found)', 'Enter'],
  ]);
  expect(screen).toContain('exit 0');
  expect(Object.values(box.readJson('~/.cursor/mcp.json').mcpServers)).toMatchObject([
    { command: 'notes-mcp', args: [box.at('~/notes'), 'a b'] },
  ]);
  expect((await box.mcpInstall(['register'])).exitCode).toBe(2);
});

const SHELLS = {
  bash: ['bash --norc', '. /usr/share/bash-completion/bash_completion'],
  zsh: ['zsh -f', 'autoload compinit; compinit -u'],
};

test.each(Object.entries(SHELLS))('%s completes', async (name, [shell, start]) => {
  await debianTool('bash-completion', '/usr/share/bash-completion/bash_completion');
  await debianTool('zsh', '/usr/bin/zsh');
  const box = testSandbox(packed());
  const server = { command: 'x' };
  box.write('~/.cursor/mcp.json', entries({ shopfront: server }));
  box.write('.mcp.json', entries({ '$(touch expanded)': server }));
  box.write('my-server.js', '');
  const setup = `${start}; source <(mcp-install completion ${name}); echo ready$?`;
  await inTerminal(box, shell, [
    ['', setup, 'Enter'],
    ['ready0', 'mcp-install remo', 'Tab'],
    ['mcp-install remove', 'sho', 'Tab'],
    ['remove shopfront', '--ag', 'Tab'],
    ['shopfront --agent', 'codex,cur', 'Tab'],
    ['--agent codex,cursor', '--scope pro', 'Tab'],
    ['--scope project', 'C-u', 'mcp-install register my-s', 'Tab'],
    ['register my-server.js', 'C-u', 'mcp-install disable ', 'Tab'],
    ['disable shopfront', 'C-u', 'exit', 'Enter'],
  ]);
  expect(box.exists('expanded')).toBe(false);
});
