import { describe, expect, test } from 'vitest';
import { decodeEntry } from '../../src/agents/decode.ts';
import { detectAgents } from '../../src/agents/detect.ts';
import { entriesIn, entryPath, pathsToRead, seedEdits } from '../../src/agents/entries.ts';
import { launchOf } from '../../src/agents/launch.ts';
import { locate } from '../../src/agents/locations.ts';
import { offSwitch } from '../../src/agents/off-switch.ts';
import { entryProblems } from '../../src/agents/problems.ts';
import { AGENTS, findAgent, findAgents } from '../../src/agents/registry.ts';
import { editConfig, readConfig } from '../../src/config/file.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { ROWS, SSE_URL } from './rows.ts';
import { encode, http, LINUX, MAC, refusal, stdio, TOKEN, WINDOWS } from './support.ts';

test('every one of the 30 agents has a row', () => {
  expect(AGENTS.map(({ id }) => id)).toEqual(Object.keys(ROWS));
  expect(AGENTS).toHaveLength(30);
});

test('finds agents by id or alias, and suggests one for a slip', () => {
  const found = findAgents(['Claude, cursor', 'claude-code']);
  expect(found.map(({ id }) => id)).toEqual(['claude-code', 'cursor']);
  const slip = { kind: 'usage', hint: 'Did you mean cursor?' };
  expect(() => findAgent('curser')).toThrow(expect.objectContaining(slip));
  expect(() => findAgents([''])).toThrow(refusal('unknown-agent'));
});

describe.each(Object.entries(ROWS))('%s', (id, row) => {
  const agent = findAgent(id);
  const env = { LEVEL: 'debug' };
  const specs = {
    stdio: stdio({ env, timeoutMs: 90_000, startupTimeoutMs: 45_000 }),
    http: http({ headers: { 'X-Team': 'blue' } }),
    sse: http({ transport: 'sse', url: SSE_URL }),
  };

  test('has its files on Linux, macOS and Windows', () => {
    const [linux, mac = linux, windows = linux] = [row.user].flat();
    const paths = [LINUX, MAC, WINDOWS].map((host) => locate(agent, 'user', host).file.path);
    expect(paths).toEqual([
      `/no/home/${linux}`,
      `/no/home/${mac}`,
      `Q:\\No\\Home\\${windows!.replaceAll('/', '\\')}`,
    ]);
    expect(locate(agent, 'user', LINUX).key).toEqual([row.within ?? [], row.key].flat());
    const project = () => locate(agent, 'project', LINUX).file.path;
    if (row.project) expect(project()).toBe(`/no/work/${row.project}`);
    else expect(project).toThrow(refusal('no-scope'));
  });

  test.each(['stdio', 'http', 'sse'] as const)('writes %s, or says that it cannot', (transport) => {
    const spec = specs[transport];
    if (!row[transport]) return expect(() => encode(id, spec)).toThrow(refusal('no-transport'));
    const { entry } = encode(id, spec);
    expect(entry).toEqual(row[transport]);
    expect(entryProblems(agent, entry)).toEqual([]);
    expect(decodeEntry(agent, entry)).toEqual({
      ...spec,
      timeoutMs: agent.timeout && spec.timeoutMs,
      startupTimeoutMs: agent.startupTimeout && spec.startupTimeoutMs,
    });
  });

  test('leaves nothing of the former transport behind', () => {
    const taken = (['stdio', 'http', 'sse'] as const).filter((transport) => row[transport]);
    const rich = {
      stdio: stdio({ env: { ...env, ...(row.reference && { TOKEN }) } }),
      http: http({ headers: row.bearer ? { Authorization: ['Bearer ', ...TOKEN] } : { A: 'b' } }),
    };
    for (const to of taken) {
      const from = to === 'stdio' && row.http ? rich.http : rich.stdio;
      if (from.transport === to) continue;
      const existing = { ...encode(id, from).entry, note: 'mine' };
      expect(encode(id, specs[to], { existing }).entry).toEqual({ ...row[to], note: 'mine' });
    }
    const existing = { ...row.stdio, note: 'mine' };
    expect(encode(id, specs.stdio, { existing }).entry).toEqual(existing);
  });

  test('passes a referenced variable on without writing its value', () => {
    const host = { ...LINUX, env: { TOKEN: 'hush' } };
    const location = locate(agent, 'user', host);
    const cases = [
      [row.reference, stdio(), { env: { TOKEN } }, { env: { TOKEN: 'hush' } }],
      [
        row.bearer,
        http(),
        { headers: { Authorization: ['Bearer ', ...TOKEN] } },
        { headers: { Authorization: 'Bearer hush' } },
      ],
    ] as const;
    for (const [added, base, referring, received] of cases) {
      const write = () => encode(id, { ...base, ...referring }, { host }).entry;
      if (!added) {
        expect(write).toThrow(/cannot refer to TOKEN|takes no/);
        continue;
      }
      expect(write()).toEqual({ ...encode(id, base).entry, ...added });
      expect(launchOf(location, write(), host)).toMatchObject({ launch: received, unset: [] });
    }
  });

  test('reads back from its file what was written there, and is then detected', async () => {
    const sandbox = testSandbox();
    const host = { ...sandbox.host, env: {} };
    expect(detectAgents(host)).toEqual([]);
    const location = locate(agent, 'user', host);
    const { entry } = encode(id, specs.stdio);
    const turn = offSwitch(location, 'demo', host);
    await editConfig(location.file, pathsToRead(location), (view) => [
      ...seedEdits(location, view),
      { path: entryPath(location, 'demo'), value: entry },
    ]);
    if (turn && row.off) {
      const value = turn.turned(undefined, true);
      await editConfig(turn.file, [turn.path], () => [{ path: turn.path, value }]);
    }

    const view = await readConfig(location.file, pathsToRead(location));
    expect([...entriesIn(location, view)]).toEqual([['demo', { ...row.stdio, ...row.off }]]);
    expect(seedEdits(location, view)).toEqual([]);
    expect(Boolean(turn && !turn.thisProjectOnly)).toBe(Boolean(row.off));
    expect(detectAgents(host).map((found) => found.id)).toEqual([id]);
  });
});
