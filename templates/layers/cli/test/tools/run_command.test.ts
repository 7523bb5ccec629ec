import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ENTRY } from '../support/launch.ts';
import { useScratch } from '../support/scratch.ts';
import { startServer, useServer } from '../support/server.ts';

const { folder, write } = useScratch();
const programs = { node: 'all', git: 'inspect', 'not-installed': 'all' };
const args = ['--config', write('config.json', JSON.stringify({ programs }))];
const server = useServer({ args });

const node = (script: string, ...rest: string[]) => ({
  cli: 'node',
  args: ['-e', script, ...rest],
});

/** A command whose detached grandchild holds a connection to this test for as long as it lives. */
async function lingeringCommand() {
  const listener = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void listener.close());
  await once(listener, 'listening');
  const inner = `net.connect(${(listener.address() as AddressInfo).port}, '127.0.0.1')`;
  const outer =
    "child_process.spawn(process.execPath, ['-e', process.argv[1]], { detached: true })";
  const started = once(listener, 'connection') as Promise<[Socket]>;
  const ended = started.then(
    ([socket]) =>
      new Promise((resolve) => socket.on('error', resolve).on('close', resolve).resume()),
  );
  return { command: node(outer, inner), started, ended };
}

test('lists the programs and what each may do', async () => {
  const { data } = await server.call('list_available_clis');
  expect(data.clis).toMatchObject([
    { name: 'node', installed: true, access: 'all' },
    { name: 'git', access: 'inspect', commands: expect.arrayContaining(['--version']) },
    { name: 'not-installed', installed: false },
  ]);
});

test('gives stdout, stderr and the exit code in both halves', async () => {
  const script =
    "process.stdout.write(process.cwd()); process.stderr.write('oops'); process.exitCode = 3";
  const { data, text } = await server.call('run_command', { ...node(script), cwd: folder });
  expect(data).toEqual({ exitCode: 3, stdout: folder, stderr: 'oops', truncated: false });
  expect(JSON.parse(text)).toEqual(data);
});

test('arguments stay text, and stay out of the usage log', async () => {
  const words = ['$(echo secret)', 'a b; c', '*', '"\'`'];
  const { data } = await server.call(
    'run_command',
    node('console.log(JSON.stringify(process.argv.slice(1)))', ...words),
  );
  expect(JSON.parse(String(data.stdout))).toEqual(words);
  const log = readFileSync(join(folder, 'mcp-usage.jsonl'), 'utf8');
  expect(log).toContain('"cli":"node","argCount":6,"outcome":"exited","exitCode":0');
  expect(log).not.toContain('secret');
});

test('long output keeps its start and its end', async () => {
  const { data } = await server.call(
    'run_command',
    node("console.log('start' + 'x'.repeat(5e6) + 'end')"),
  );
  expect(data.truncated).toBe(true);
  expect(data.stdout).toMatch(/^startx{1,20000}\n\[\d+ bytes left out\]\nx{1,10000}end\n$/);
});

test.for([
  [{ cli: 'bash', args: [] }, 'CLI_NOT_ALLOWED'],
  [{ cli: 'git', args: ['push'] }, 'COMMAND_NOT_ALLOWED'],
  [{ cli: 'not-installed', args: [] }, 'CLI_NOT_FOUND'],
  [{ cli: 'node', args: ['-v'], cwd: 'no/such/folder' }, 'BAD_CWD'],
] as const)('%j fails with %s', async ([command, code]) => {
  const { error, text } = await server.call('run_command', command);
  expect(error?.code).toBe(code);
  expect(text).not.toContain(folder);
});

test('cancelling ends the whole process tree', async () => {
  const { command, started, ended } = await lingeringCommand();
  const cancel = new AbortController();
  const call = server.client.callTool(
    { name: 'run_command', arguments: command },
    { signal: cancel.signal },
  );
  await started;
  cancel.abort();
  await expect(call).rejects.toThrow();
  await ended;
});

test('a command that overruns is ended, and one that may have written is not to be retried', async () => {
  const config = write('hasty.json', '{"programs": {"node": "all"}, "timeoutMs": 200}');
  const hasty = await startServer({ args: ['--config', config] });
  onTestFinished(() => hasty.close());
  const { error } = await hasty.call('run_command', node('setInterval(() => {}, 1000)'));
  expect(error).toMatchObject({ code: 'COMMAND_TIMEOUT', retryable: false });
});

test('a broken config stops the server', () => {
  const config = write('broken.json', '{"programs": ');
  const { status, stderr } = spawnSync(process.execPath, [ENTRY, '--config', config], {
    timeout: 20_000,
  });
  expect(status).toBe(1);
  expect(String(stderr)).toMatch(/^Cannot use .*broken\.json/);
});
