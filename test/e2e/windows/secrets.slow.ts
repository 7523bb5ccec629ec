import { cpSync, rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { SERVER } from '../../launcher/support.ts';
import { secretRef } from '../../secrets/support.ts';
import { openWindows } from './wine.ts';

// The keychain's library needs bcryptprimitives.dll, which wine 8 lacks.
test('a secret in the file store reaches a server, after this package is gone', async () => {
  const windows = await openWindows();
  onTestFinished(windows.close);
  const value = 'naïve-'.repeat(1000);
  const set = await windows.mcpInstall(['secret', 'set', 'TOKEN', '--store', 'file'], {
    input: `${value}\r\n`,
  });
  expect(set.stdout, set.stderr).toContain('Stored TOKEN');
  cpSync(SERVER, windows.at('server.cjs'));
  const args = ['server.cjs', '--name', 'demo', '-a', 'cursor', '-e', `T=${secretRef('TOKEN')}`];
  expect(await windows.mcpInstall(['register', ...args])).toMatchObject({ exitCode: 0 });
  rmSync(windows.at('C:/tools/create-mcp-server'), { recursive: true });

  const { command, args: words } = windows.readJson('~/.cursor/mcp.json').mcpServers.demo;
  const params = { name: 'echo', arguments: { variable: 'T' } };
  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`;
  const { stdout, stderr } = await windows.run(command, words, { input });
  expect(stdout, stderr).toContain(value);
});
