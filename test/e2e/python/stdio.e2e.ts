import { readFileSync, renameSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CLIENTS, connect } from '../../contract/clients.ts';
import { PATIENTLY } from '../../contract/shared-cases.ts';
import { stdioCases } from '../../contract/stdio-cases.ts';
import { cancel, modern, openWire } from '../../contract/wire.ts';
import { usePythonProject } from './support.ts';

const { setup, onStdio, overHttp } = usePythonProject();
const tool = (id: unknown, name: string, args: object = {}) =>
  modern(id, 'tools/call', { name, arguments: args });
const codeOf = (reply: any) => (reply.result?.structuredContent ?? reply).error?.code;

stdioCases(onStdio, () => ({ TEST_PAST: '1' }));

test('outlives an exit, a stray cancellation and text that is not Unicode', async () => {
  const said = await openWire(onStdio()).finish(
    ...['exit', 'cancelled', 'file name'].map((how, id) => tool(id, 'fixture_fail', { how })),
    tool(3, 'fixture_name'),
    modern(4, 'resources/read', { uri: 'fixture://name' }),
    modern(5, 'prompts/get', { name: 'fixture_name' }),
    tool(6, 'orders_calc_refund', { order_id: 'ORD-1024', ratio: true }),
    tool(7, 'fixture_give', { what: '\ud800' }),
    tool(8, 'fixture_scoped'),
  );
  expect(said.sort((a, b) => a.id - b.id).map(codeOf)).toEqual([
    ...Array(4).fill('INTERNAL_ERROR'),
    ...[-32603, -32603, 'INVALID_INPUT', -32700, undefined],
  ]);
});

test('counts a thread until it returns, and keeps the other tools going', async () => {
  const release = setup.sandbox.at('release');
  const wire = openWire(onStdio({ TEST_RELEASE: release }));
  let turn = 0;
  const ask = async (name: string) => wire.ask(tool(`${turn++}`, name));
  const ids = Array.from({ length: 200 }, (_, id) => id);
  wire.send(...ids.map((id) => tool(id, 'fixture_stuck')));
  await expect.poll(() => wire.stderr().match(/stuck/g)?.length, PATIENTLY).toBe(64);
  wire.send(...ids.map(cancel));
  await ask('fixture_counts');
  expect((await ask('fixture_threads')).result.structuredContent.threads).toBeLessThan(72);
  expect(codeOf(await ask('fixture_stuck'))).toBe('UNAVAILABLE');
  setup.sandbox.write('release', '');
  await expect.poll(async () => codeOf(await ask('fixture_stuck')), PATIENTLY).toBeUndefined();
});

test('ends a stuck tool, resource and prompt at the time limit, and then exits', async () => {
  const said = await openWire(onStdio({ MCP_CALL_TIMEOUT_MS: '300' })).finish(
    tool(1, 'fixture_stuck'),
    modern(2, 'resources/read', { uri: 'fixture://stuck' }),
    modern(3, 'prompts/get', { name: 'fixture_stuck' }),
  );
  const codes = said.map((reply) => reply.error?.data.code ?? codeOf(reply));
  expect(codes).toEqual(Array(3).fill('TIMEOUT'));
});

describe('--dev', () => {
  const TOOL = `import sys
from collections.abc import Iterator

from ..mcp_support import define_service
from ..server import server
from . import _word


@define_service
def store() -> Iterator[str]:
    print("started", _word.WORD, file=sys.stderr)
    yield _word.WORD
    print("stopped", _word.WORD, file=sys.stderr)


@server.tool()
def shop_word() -> dict[str, str]:
    return {"word": store.get_sync()}
`;
  const at = (file: string) => setup.project.at(`src/shop_mcp/tools/${file}`);
  /** Saves as editors do, so that the server never sees half a file. */
  const save = (file: string, text: string) =>
    renameSync(setup.project.write('saving', text), at(file));

  test.each([
    ['stdio', CLIENTS[1], onStdio],
    ['stdio', CLIENTS[2], onStdio],
    ['HTTP', CLIENTS[2], overHttp],
  ] as const)('reloads on %s under %o, and stops the old services', async (_, kind, start) => {
    save('_word.py', 'WORD = "one"\n');
    const session = await connect((env) => start(env, ['--dev']), kind);
    onTestFinished(session.close);
    const { client } = session;
    let changes = 0;
    client.setNotificationHandler('notifications/tools/list_changed', () => void changes++);
    if (kind.era === 'modern') await client.listen({ toolsListChanged: true });
    expect(client.getServerCapabilities()?.tools?.listChanged).toBe(true);
    const word = async () => (await session.call('shop_word')).structuredContent.word;
    async function announced(change: () => void) {
      const before = changes;
      change();
      await expect.poll(() => changes, PATIENTLY).toBeGreaterThan(before);
    }

    await announced(() => save('shop_word.py', TOOL));
    expect(await word()).toBe('one');
    await announced(() => save('_word.py', 'WORD = "two"\n'));
    expect(await word()).toBe('two');
    await expect.poll(session.stderr, PATIENTLY).toMatch(/stopped one.*started two/s);

    for (const [source, cause] of [
      ['def (', 'SyntaxError'],
      [`${TOOL}\nsys.exit("left at import")`, 'left at import'],
      [TOOL.replace('shop_word', 'calculator'), 'named calculator'],
    ] as const) {
      save('shop_word.py', source);
      await expect.poll(session.stderr, PATIENTLY).toContain(cause);
      expect(await word()).toBe('two');
    }

    await announced(() => rmSync(at('shop_word.py')));
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('shop_word');
    await expect.poll(session.stderr, PATIENTLY).toContain('stopped two');
  });

  test('is what register --dev gives an agent, until it is registered without', async () => {
    const { sandbox, project } = setup;
    async function register(...flags: string[]) {
      await sandbox.mcpInstall(['register', './shop', '-a', 'cursor', '--yes', ...flags], {
        reject: true,
      });
      return JSON.parse(readFileSync(sandbox.at('~/.cursor/mcp.json'), 'utf8')).mcpServers.shop;
    }
    const command = project.at('.venv/bin/shop_mcp');
    expect(await register('--dev')).toMatchObject({ command, args: ['--dev'] });
    expect((await register('--link')).args ?? []).toEqual([]);
  });
});
