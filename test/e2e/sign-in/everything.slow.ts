import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DRIVERS } from '../agents/drivers.ts';
import { machineWith } from '../agents/support.ts';
import { npmTool } from '../support/tools.ts';

const PACKAGE = '@modelcontextprotocol/server-everything';

test.for([
  { mode: 'sse', path: '/sse', flags: [], why: 'to reach its URL' },
  { mode: 'streamableHttp', path: '/mcp', flags: ['--log'], why: 'to keep a log' },
  { mode: 'streamableHttp', path: '/mcp', flags: ['--lazy'], why: 'to start it late' },
])('Codex calls server-everything on $mode, bridged $why', async ({ mode, path, flags, why }) => {
  const script = join(
    await npmTool([`${PACKAGE}@2026.8.31`]),
    'node_modules',
    PACKAGE,
    'dist/index.js',
  );
  const machine = await machineWith('codex');
  onTestFinished(machine.remove);
  const { network } = machine;
  await DRIVERS.codex!.prepare!(machine);
  await network.start(
    'node',
    [script, mode],
    { env: { PORT: '3001' } },
    mode === 'sse' ? 'stderr' : 'stdout',
  );

  const register = [
    'register',
    `http://127.0.0.1:3001${path}`,
    '--name',
    'all',
    '-a',
    'codex',
    ...flags,
  ];
  await expect
    .poll(async () => (await network.run('mcp-install', register)).stdout, { timeout: 120_000 })
    .toContain(why);
  const { stdout, stderr } = await network.run('codex', [
    ...['exec', '--skip-git-repo-check', '-c', 'mcp_servers.all.required=true'],
    ...['-c', 'mcp_servers.all.default_tools_approval_mode="approve"'],
    'CALL mcp__all__echo {"message":"over the bridge"}',
  ]);
  expect(stdout, stderr).toContain('Echo: over the bridge');
});
