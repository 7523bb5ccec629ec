import { chmodSync, readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { actions, CLAUDE, CURSOR, machine } from './support.ts';

const JOURNAL = '~/.local/state/mcp-install/journal';
const records = (box: ReturnType<typeof machine>) =>
  readdirSync(box.at(JOURNAL)).map((name) => box.at(`${JOURNAL}/${name}`));

describe('undo', () => {
  it('restores the bytes, one command at a time', async () => {
    const box = machine();
    box.write(CLAUDE, '{ "theme": "dark" }');
    await box.register();
    const first = box.read(CLAUDE);
    await box.register({ timeoutMs: 9000 });
    await box.register({ timeoutMs: 9000 });
    expect((await box.undo({ dryRun: true })).changes).toHaveLength(1);
    expect(await box.undo()).toMatchObject({ command: 'register demo' });
    expect(box.read(CLAUDE)).toBe(first);
    await box.undo();
    expect(box.read(CLAUDE)).toBe('{ "theme": "dark" }');
    await expect(box.undo()).rejects.toMatchObject({ code: 'nothing-to-undo' });
  });

  it('keeps what the agent wrote since', async () => {
    const box = machine();
    await box.register();
    box.write(CLAUDE, JSON.stringify({ starts: 7, mcpServers: { demo: box.entry(), theirs: {} } }));
    await box.undo();
    expect(box.readJson(CLAUDE)).toEqual({ starts: 7, mcpServers: { theirs: {} } });
  });

  it('reverts nothing when one entry has changed, until told to pass over it', async () => {
    const box = machine();
    await box.register({ name: 'earlier' });
    await box.register({ agents: ['claude', 'cursor'] });
    box.write(CLAUDE, box.read(CLAUDE).replaceAll('300000', '5000').replace('5000', '300000'));
    await expect(box.undo()).rejects.toMatchObject({ code: 'undo-conflict' });
    expect(box.entry(CURSOR)).toBeDefined();
    await box.undo({ skip: true });
    await box.undo();
    expect(Object.keys(box.readJson(CLAUDE).mcpServers)).toEqual(['demo']);
  });

  it('brings back the deployed version before, then none', async () => {
    const box = machine();
    await box.register({ source: box.builtProject('demo') });
    await box.register({ source: box.builtProject('demo', { version: '2.0.0' }) });
    const [script] = box.entry().args;
    expect(box.read(script)).toContain('v2_0_0');
    await box.undo();
    expect(box.read(script)).toContain('v1_0_0');
    await box.undo();
    expect([box.exists(script), box.exists(CLAUDE)]).toEqual([false, false]);
  });
});

describe('the journal', () => {
  it('is private and bounded', async () => {
    const box = machine();
    for (let count = 0; count < 53; count++) await box.register({ name: `s${count}` });
    expect(records(box).map(box.mode)).toEqual(Array(50).fill(0o600));
    expect((await box.undo()).command).toBe('register s52');
  });

  it('holds nothing for a command that failed', async () => {
    const box = machine();
    await box.register();
    chmodSync(box.at(CLAUDE), 0o400);
    await expect(box.register({ name: 'other' })).rejects.toMatchObject({ code: 'read-only' });
    expect(records(box)).toHaveLength(1);
  });

  it('gets past what a kill leaves: an empty record, a write that never came', async () => {
    const box = machine();
    await box.register();
    const first = box.read(CLAUDE);
    await box.register({ name: 'killed' });
    box.write(CLAUDE, first);
    box.write(`${JOURNAL}/000000000003.jsonl`, '');
    expect(actions(await box.undo())).toEqual(['claude-code unchanged']);
    expect(actions(await box.undo())).toEqual(['claude-code reverted']);
  });

  it('names a record that is cut anywhere, and loses no entry', async () => {
    const box = machine();
    await box.register({ agents: ['claude', 'cursor'] });
    await box.disable();
    const file = records(box)[1]!;
    const whole = box.read(file);
    for (const length of [30, whole.lastIndexOf('\n') + 30, whole.length - 1]) {
      box.write(file, whole.slice(0, length));
      await expect(box.undo()).rejects.toThrow(`${file} is damaged`);
    }
    await box.undo({ skip: true });
    expect(actions(await box.enable())).toEqual(['claude-code enabled', 'cursor enabled']);
  });

  it('refuses a record that a newer release wrote', async () => {
    const box = machine();
    box.write(`${JOURNAL}/000000000001.jsonl`, '{"version":3}');
    await expect(box.undo()).rejects.toMatchObject({ code: 'newer-format' });
    expect(records(box)).toHaveLength(1);
  });

  it('has a record for each of 20 calls at once', async () => {
    const box = machine();
    box.write(CLAUDE, '{}');
    const names = Array.from({ length: 20 }, (_, index) => `s${index}`);
    await Promise.all(names.map((name) => box.register({ name })));
    expect(Object.keys(box.readJson(CLAUDE).mcpServers).sort()).toEqual(names.toSorted());
    await Promise.all(names.map(() => box.undo()));
    expect(box.read(CLAUDE)).toBe('{}');
  });
});
