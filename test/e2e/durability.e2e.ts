import { readdirSync, readFileSync, utimesSync, watch } from 'node:fs';
import { expect, it } from 'vitest';
import { testSandbox } from '../support/test-sandbox.ts';
import { packed } from './support/packed.ts';

const CLAUDE = '~/.claude.json';
const register = (name: string, agents = 'claude-code') =>
  `register --name ${name} --no-verify -a ${agents} -- demo-mcp`.split(' ');
const isTemporary = (name: string | null) => Boolean(name?.endsWith('.mcp-install-tmp'));

it('corrupts nothing in 50 kills aimed at the write of a 20 MB file', async () => {
  const box = testSandbox(packed());
  const history = Array.from({ length: 20_000 }, (_, id) => ({ id, text: 'x'.repeat(1000) }));
  const tail = Buffer.from(`"history":${JSON.stringify(history)}}`);
  box.write(CLAUDE, `{"mcpServers":{},${tail}`);
  const servers = () => {
    const bytes = readFileSync(box.at(CLAUDE));
    expect(bytes.subarray(-tail.length).equals(tail)).toBe(true);
    return Object.keys(JSON.parse(`${bytes.subarray(0, -tail.length)}"end":0}`).mcpServers);
  };

  let midWrite = 0;
  let before = servers();
  for (let attempt = 0; midWrite < 50; attempt++) {
    expect(attempt, 'too few kills arrived during the write').toBeLessThan(500);
    const child = box.mcpInstall(register(`s${attempt}`));
    const isOurs = (name: string | null) => isTemporary(name) && name!.includes(`.${child.pid}.`);
    const watcher = watch(box.home, (_, name) => {
      if (isOurs(name)) setTimeout(() => child.kill('SIGKILL'), attempt % 10);
    });
    await child;
    watcher.close();
    const after = servers();
    expect([before, [...before, `s${attempt}`]]).toContainEqual(after);
    before = after;
    if (readdirSync(box.home).some(isOurs)) midWrite++;
    // Stands in for the ten seconds after which a dead run's lock is stale.
    if (box.exists(`${CLAUDE}.lock`)) utimesSync(box.at(`${CLAUDE}.lock`), 0, 0);
  }

  expect((await box.mcpInstall(register('last'))).exitCode).toBe(0);
  expect(servers()).toEqual([...before, 'last']);
  expect(readdirSync(box.home).sort()).toEqual(['.claude.json', '.local']);
  for (const _ of ['the last run', 'a killed run']) {
    expect((await box.mcpInstall(['undo'])).exitCode).toBe(0);
    expect(servers()).toEqual(before);
  }
});

it('loses nothing in 20 registrations at once, and can undo each', async () => {
  const box = testSandbox(packed());
  const names = Array.from({ length: 20 }, (_, index) => `s${index}`);
  const agents = ['claude-code', 'codex', 'goose'];
  const runs = await Promise.all(
    names.map((name) => box.mcpInstall(register(name, agents.join()))),
  );
  const complaints = runs.map(({ stderr }) => stderr.replace(/^Waiting for .*\n?/gm, ''));
  expect(complaints).toEqual(names.map(() => ''));
  const listed = async () =>
    JSON.parse((await box.mcpInstall(['list', '--json'])).stdout)
      .servers.map(({ agent, name }: Record<string, string>) => `${agent} ${name}`)
      .sort();
  expect(await listed()).toEqual(
    agents.flatMap((id) => names.map((name) => `${id} ${name}`)).sort(),
  );
  await Promise.all(names.map(() => box.mcpInstall(['undo'])));
  expect(await listed()).toEqual([]);
});
