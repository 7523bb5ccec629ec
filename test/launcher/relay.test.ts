import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PATIENTLY } from '../contract/shared-cases.ts';
import { initialize, request } from '../contract/wire.ts';
import { call, isAlive, launching } from './support.ts';

describe('with every option on', () => {
  const options = { lazy: true, log: 'payloads' } as const;

  test('messages pass byte for byte', async () => {
    const m = launching();
    await m.install(options);
    const odd =
      '{ "jsonrpc":"2.0", "id": 12345678901234567890,"method":"odd/method","params":{"n":1.0e2,"s":"\\u00e9"}}';
    const lines = [odd, '[ {"jsonrpc":"2.0","method":"a"} ]', 'not JSON'];
    const { command, args } = m.entry();
    const { stdout, exitCode } = await m.run(command, args, { input: `${lines.join('\n')}\n` });
    expect([m.received(), exitCode]).toEqual([lines, 0]);
    const reply = `{"jsonrpc":"2.0","id":12345678901234567890,"result":{  "request" : ${odd}}}`;
    expect(stdout).toBe([reply, ...lines.slice(1)].join('\n'));
  });

  test('a server that does not read holds up the client', async () => {
    const m = launching();
    await m.install({ ...options, log: true });
    const wire = await m.session();
    await wire.ask(call(1, 'deaf'));
    const line = `${JSON.stringify({ jsonrpc: '2.0', method: 'pad', params: { text: 'x'.repeat(2 ** 16) } })}\n`;
    let taken = 0;
    const write = () => wire.child.stdin.write(line, () => ++taken < 100 && write());
    write();
    await sleep(400);
    expect(taken).toBeLessThan(50);
    m.write('trace/hear', '');
    await expect.poll(() => taken, PATIENTLY).toBe(100);
    expect(await wire.ask(call(2, 'echo'))).toHaveProperty('result');
  });
});

test("the server's exit code is the launcher's", async () => {
  const m = launching();
  await m.install({ log: true });
  m.write('trace/broken', '');
  expect(await m.start().exited).toBe(3);
});

test('the launcher ends when nobody reads its output', async () => {
  const m = launching();
  await m.install({ lazy: true });
  const wire = m.start();
  wire.child.stdout.destroy();
  wire.send(call(1, 'echo'));
  expect(await wire.exited).toBe(0);
});

test.each([{ log: true }, { lazy: true }])(
  'a missing program is an error in the agent: %o',
  async (options) => {
    const m = launching();
    await m.register(options);
    const { error } = await m.start().ask(initialize());
    expect(error.message).toContain('demo-mcp was not found');
  },
);

test('a server that ignores its input and SIGTERM outlives neither launcher nor agent', async () => {
  const stubborn = async () => {
    const m = launching();
    await m.install({ lazy: true, env: { MODE: 'stubborn' } });
    onTestFinished(() => {
      for (const pid of m.starts().filter(isAlive)) process.kill(pid, 'SIGKILL');
    });
    return m;
  };
  const [first, second] = [await stubborn(), await stubborn()];
  const wire = first.start();
  await wire.ask(request(1, 'tools/list'));

  // The launcher's input is ours and stays open, so only the parent's death can tell it.
  const { command, args } = second.entry();
  const script =
    "require('child_process').spawn(process.argv[1], process.argv.slice(2), { stdio: [3, 'ignore', 'ignore'] })";
  const agent = spawn(process.execPath, ['-e', script, command, ...args], {
    env: second.env,
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  });
  (agent.stdio[3] as any).write(`${JSON.stringify(initialize())}\n`);
  await expect.poll(second.received, PATIENTLY).toHaveLength(1);

  const servers = [...first.starts(), ...second.starts()];
  expect(servers.map(isAlive)).toEqual([true, true]);
  wire.child.kill('SIGKILL');
  agent.kill('SIGKILL');
  await expect
    .poll(() => servers.map(isAlive), { ...PATIENTLY, interval: 300 })
    .toEqual([false, false]);
});
