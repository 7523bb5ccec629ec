import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createSandbox, ROOT } from './support/sandbox.ts';

const sandbox = createSandbox();
afterAll(sandbox.remove);

const commands = readdirSync(join(ROOT, 'src/cli/commands')).map((file) => basename(file, '.ts'));

function run(name: string, ...args: string[]) {
  if (name === 'create') return sandbox.createMcpServer(args);
  const program = ['add', 'pack', 'upgrade'].includes(name)
    ? sandbox.createMcpServer
    : sandbox.mcpInstall;
  return program([name, ...args]);
}

test.concurrent.each(commands)(
  '%s has examples, and a next step for a wrong flag',
  async (name) => {
    const help = await run(name, '--help');
    expect(help.exitCode).toBe(0);
    expect(help.stdout).toMatch(/\nExamples:\n {2}(create-mcp-server|mcp-install)/);

    const wrong = await run(name, '--tokn=hush', '--json');
    expect(wrong.exitCode).toBe(2);
    expect(JSON.parse(wrong.stdout).error.hint).toContain('--help');
    expect(wrong.stdout).not.toContain('hush');
  },
);

test('a missing operand gets a sentence and a next step', async () => {
  const pack = await run('pack');
  expect(pack.exitCode).toBe(2);
  expect(pack.stderr).toMatch(/Choose from: .*vsix/);
  expect((await run('remove')).stderr).toContain("Missing required argument 'name'.");
});

test('help lists the commands, and `help NAME` prints that command with its flags', async () => {
  const bare = await sandbox.mcpInstall([]);
  expect(bare).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/Start here:\n {2}reg/),
  });
  expect((await sandbox.mcpInstall(['help'])).stdout).toBe(bare.stdout);
  expect((await sandbox.mcpInstall(['help', 'register'])).stdout).toContain('--no-verify');
  expect((await sandbox.createMcpServer(['help', 'add'])).stdout).toContain('--param');
});

test('--json may come before the command, and no other flag may', async () => {
  expect(JSON.parse((await sandbox.mcpInstall(['--json', 'list'])).stdout).ok).toBe(true);
  const refused = { exitCode: 2, stderr: expect.stringContaining('A command must come first.') };
  expect(await sandbox.mcpInstall(['-a', 'cursor', 'list'])).toMatchObject(refused);
  expect(await sandbox.createMcpServer(['--dry-run', 'add', 'tool', 'x'])).toMatchObject(refused);
});

test('a mistyped command gets a suggestion, and a stray operand is refused', async () => {
  const { exitCode, stderr } = await sandbox.mcpInstall(['regster']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('Did you mean register?')]);
  expect((await sandbox.mcpInstall(['list', 'extra'])).exitCode).toBe(2);
});

test('a reader that leaves early gets no stack trace', async () => {
  const line = `"${process.execPath}" "${join(ROOT, 'dist/mcp-install.cjs')}" agents --json | true`;
  expect(await sandbox.run('sh', ['-c', line])).toMatchObject({ exitCode: 0, stderr: '' });
});
