import { expect, onTestFinished, test } from 'vitest';
import { PATIENTLY } from '../../contract/shared-cases.ts';
import { initialize, openWire, request } from '../../contract/wire.ts';
import { isAlive } from '../../launcher/support.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { openLoopback } from '../support/loopback.ts';
import { packed } from '../support/packed.ts';
import { realServers } from '../support/real-servers.ts';

const LISTS = ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list'];
const OFFLINE = process.getuid?.() === 0 ? '-n' : '-rn';

test.each([
  ['everything', 'get-sum', { a: 50, b: 6 }, '56'],
  ['filesystem', 'list_allowed_directories', {}, '/usr/share/doc'],
  ['time', 'get_current_time', { timezone: 'Asia/Tokyo' }, '+09:00'],
])(
  '%s says the same late as directly, and dies with its launcher',
  async (name, tool, given, said) => {
    const { path, env, lines } = await realServers();
    const box = createSandbox(packed({ path }));
    onTestFinished(box.remove);
    Object.assign(box.env, env);
    const network = await openLoopback(box);
    onTestFinished(network.close);
    const register = ['register', '--name', name, '--lazy', '--', ...lines[name]!];
    await network.run('mcp-install', register, { reject: true });
    const { command, args } = box.readJson('~/.claude.json').mcpServers[name];

    async function session(line: readonly string[]) {
      const wire = openWire({
        command: 'unshare',
        args: [OFFLINE, ...line],
        env: box.env,
        cwd: box.cwd,
      });
      await wire.ask(initialize());
      wire.send({ jsonrpc: '2.0', method: 'notifications/initialized' });
      const lists = [];
      for (const method of LISTS) lists.push(await wire.ask(request(method, method)));
      return { wire, lists };
    }
    async function descendants(parent: number): Promise<number[]> {
      const children =
        (await box.run('pgrep', ['-P', `${parent}`])).stdout.match(/\d+/g)?.map(Number) ?? [];
      return [...children, ...(await Promise.all(children.map(descendants))).flat()];
    }
    const direct = await session(lines[name]!);
    direct.wire.child.stdin.end();
    const { wire, lists } = await session([command, ...args]);
    expect(lists).toEqual(direct.lists);
    expect(await descendants(wire.child.pid!)).toEqual([]);

    const reply = await wire.ask(request(1, 'tools/call', { name: tool, arguments: given }));
    expect(reply.result.content[0].text).toContain(said);
    const started = await descendants(wire.child.pid!);
    expect(started.length).toBeGreaterThan(1);
    wire.child.kill('SIGKILL');
    await expect.poll(() => started.filter(isAlive), { ...PATIENTLY, interval: 300 }).toEqual([]);
  },
);
