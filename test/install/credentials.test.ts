import { readdirSync, utimesSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { diagnose } from '../../src/doctor/doctor.ts';
import { createRedactor } from '../../src/secrets/redactor.ts';
import { filesIn } from '../releases/support.ts';
import { CLAUDE, CODEX, CURSOR, machine, ref, ZED } from './support.ts';

const STATE = '~/.local/state/mcp-install';
type Box = ReturnType<typeof machine>;

async function rulesOf(box: Box) {
  const { findings } = await diagnose({ dryRun: true }, box.context);
  // No program is installed on this machine.
  return findings.map(({ rule }) => rule).filter((rule) => rule !== 'dead-path');
}

describe('--plain', () => {
  it('overrides a refusal, and is remembered by register and doctor', async () => {
    const box = machine();
    const register = (LAYOUT_KEY: string, plain?: string[]) =>
      box.register({ scope: 'project', env: { LAYOUT_KEY }, plain });
    await expect(register('qwerty2')).rejects.toMatchObject({
      hint: expect.stringContaining('--plain LAYOUT_KEY'),
    });
    await register('qwerty2', ['LAYOUT_KEY']);
    await register('dvorak2');
    expect([box.entry('.mcp.json').env.LAYOUT_KEY, await rulesOf(box)]).toEqual(['dvorak2', []]);
    await expect(register(`ghp_${'a1'.repeat(18)}`)).rejects.toMatchObject({
      code: 'secret-in-project',
    });
    await expect(
      box.register({ name: 'other', scope: 'project', env: { LAYOUT_KEY: 'qwerty2' } }),
    ).rejects.toMatchObject({ code: 'secret-in-project' });
  });
});

it('a placeholder in a project file is reported as one, and does not block sync', async () => {
  const box = machine();
  box.setServers('.mcp.json', {
    demo: { command: 'x', env: { API_KEY: 'YOUR_API_KEY_HERE' }, timeout: 300_000 },
  });
  expect(await rulesOf(box)).toEqual(['placeholder']);
  expect((await box.sync({ scope: 'project', agents: ['cursor'] })).failure).toBeUndefined();
});

it.each(['API_TOKEN=hunter2', '{"env":{"KEY":"hunter2"}}'])(
  '%s given as SOURCE is not repeated',
  async (source) => {
    const error = await machine()
      .register({ source })
      .catch((e) => e);
    expect([error.code, JSON.stringify(error).includes('hunter2')]).toEqual([
      'source-not-found',
      false,
    ]);
  },
);

it('a token that is a plain word is hidden in what a server says, and not in our own words', () => {
  const redactor = createRedactor({
    transport: 'stdio',
    command: 'x',
    args: [],
    env: { TOKEN: 'expired' },
  });
  expect([redactor.text('bad expired'), redactor.prose('It has expired.')]).toEqual([
    'bad ***',
    'It has expired.',
  ]);
});

describe('a week later', () => {
  /** Ages the journal, then runs a command that changes nothing. Returns all that is stored. */
  async function weekLater(box: Box, days = 7.1) {
    const then = new Date(Date.now() - days * 24 * 3_600_000);
    for (const name of readdirSync(box.at(`${STATE}/journal`)))
      utimesSync(box.at(`${STATE}/journal/${name}`), then, then);
    await box.enable({ name: 'nothing' }).catch(() => {});
    return filesIn(box, STATE)
      .map((path) => box.read(`${STATE}/${path}`))
      .join();
  }

  it('a rotated credential is gone, and undo restores a reference in each dialect', async () => {
    const box = machine();
    const agents = ['claude', 'cursor', 'codex', 'zed'];
    await box.register({ agents, env: { API_TOKEN: 'hunter1', TEAM: 'blue' } });
    const { notes } = await box.register({ agents, env: { API_TOKEN: 'hunter2' } });
    expect(notes.join()).toContain('for 7 days');
    expect(await weekLater(box, 6.9)).toContain('hunter1');
    expect(await weekLater(box)).not.toMatch(/hunter/);

    expect((await box.undo()).notes.join()).toContain('refers to API_TOKEN');
    expect([box.entry().env, box.entry(CURSOR).env.API_TOKEN]).toEqual([
      { API_TOKEN: ref('API_TOKEN'), TEAM: 'blue' },
      '${env:API_TOKEN}',
    ]);
    expect(box.read(CODEX)).toMatch(/env_vars = \[ ?"API_TOKEN" ?\]/);
    expect(box.read(CODEX) + box.read(ZED)).not.toContain('hunter');
  });

  it('a removed one is gone, from a header and an argument too', async () => {
    const box = machine();
    await box.register({ source: 'https://a.test/', headers: { Authorization: 'Bearer hunter1' } });
    await box.register({ name: 'cli', command: ['x', '--api-key=hunter2'] });
    for (const name of ['demo', 'cli'])
      expect((await box.unregister({ name })).notes.join()).toContain('for 7 days');
    expect(await weekLater(box)).not.toMatch(/hunter/);
    for (const _ of ['cli', 'demo']) await box.undo();
    expect([box.entry().headers.Authorization, box.entry(CLAUDE, 'cli').args]).toEqual([
      'Bearer ${DEMO_TOKEN}',
      ['--api-key=${CLI_API_KEY}'],
    ]);
    for (const _ of ['cli', 'demo']) await box.undo();
    expect(box.exists(CLAUDE)).toBe(false);
  });

  it('one that is still in use survives every undo', async () => {
    const box = machine();
    await box.register({ env: { API_TOKEN: 'hunter1' } });
    await box.register({ timeoutMs: 9000 });
    await box.disable();
    await box.enable();
    expect(await weekLater(box)).not.toContain('hunter1');
    for (const _ of ['enable', 'disable', 'register']) await box.undo();
    expect(box.entry()).toMatchObject({ env: { API_TOKEN: 'hunter1' }, timeout: 300_000 });
  });
});
