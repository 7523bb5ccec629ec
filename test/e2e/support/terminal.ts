import { expect, onTestFinished } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';
import { debianTool } from './tools.ts';

/** Runs a command line in a real terminal. Each step waits for a text, and then types some keys. */
export async function inTerminal(sandbox: Sandbox, command: string, steps: string[][]) {
  await debianTool('tmux', '/usr/bin/tmux');
  const socket = `${sandbox.root}/tmux-${crypto.randomUUID().slice(0, 8)}`;
  const tmux = (...args: string[]) => sandbox.run('tmux', ['-S', socket, ...args]);
  const line = `${command}; echo "exit $?"; cat`;
  await tmux('new-session', '-d', '-x', '100', '-y', '60', line);
  onTestFinished(async () => void (await tmux('kill-server')));
  const screen = async () => (await tmux('capture-pane', '-p')).stdout;
  for (const [text, ...keys] of [...steps, ['exit ']]) {
    await expect.poll(screen, { timeout: 60_000 }).toContain(text);
    if (keys.length > 0) await tmux('send-keys', '--', ...keys);
  }
  return screen();
}
