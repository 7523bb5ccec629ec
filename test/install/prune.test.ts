import { describe, expect, it } from 'vitest';
import { AGENTS } from '../../src/agents/registry.ts';
import { removeServers } from '../../src/install/remove.ts';
import { actions, CLAUDE, CURSOR, machine, ref } from './support.ts';

const project = { scope: 'project' as const };

describe('sync --prune', () => {
  it('makes every agent that has a project file mirror the source, and undo takes that back', async () => {
    const box = machine();
    const agents = AGENTS.filter((it) => it.projectFiles).map(({ id }) => id);
    const web = { type: 'http', url: 'https://a.test/mcp' };
    box.setServers('.mcp.json', {
      demo: { command: 'demo-mcp', env: { KEPT: '1', LEVEL: '2', PASSED: ref('PASSED') } },
      web: { ...web, headers: { 'X-Team': 'a', Authorization: `Bearer ${ref('TOKEN')}` } },
      gone: { command: 'gone-mcp' },
    });
    await box.sync({ ...project, agents });
    box.setServers('.mcp.json', { demo: { command: 'demo-mcp', env: { KEPT: '1' } }, web });
    const shown = async () => JSON.stringify(await box.list({ ...project, agents }));
    await box.sync(project);
    const before = await shown();
    for (const leftover of ['gone-mcp', 'LEVEL', 'X-Team']) expect(before).toContain(leftover);

    const { failure } = await box.sync({ ...project, check: true });
    expect(failure).toMatchObject({ code: 'drift', hint: expect.stringContaining(' --prune') });
    expect((await box.sync({ ...project, check: true, prune: false })).failure).toBeUndefined();

    await box.sync({ ...project, prune: true });
    expect(await shown()).not.toMatch(/gone|LEVEL|PASSED|X-Team|Authorization/);
    expect(box.read('.codex/config.toml')).not.toMatch(/gone|LEVEL|PASSED|TOKEN/);
    expect(box.entry('.cursor/mcp.json').env).toEqual({ KEPT: '1' });
    expect((await box.sync({ ...project, check: true })).failure).toBeUndefined();
    await box.undo();
    expect(await shown()).toBe(before);
  });

  it('keeps built-ins, approvals, and the copies of a server that is off or cannot be copied', async () => {
    const box = machine();
    box.setServers(CLAUDE, {
      demo: { command: 'demo-mcp' },
      off: { command: 'off-mcp' },
      helped: { type: 'http', url: 'https://a.test/mcp', headersHelper: './token.sh' },
    });
    await box.disable({ name: 'off' });
    const theirs = {
      demo: { command: 'demo-mcp', autoApprove: ['read'] },
      off: { command: 'off-mcp' },
      helped: { url: 'https://a.test/mcp' },
    };
    box.setServers(CURSOR, { ...theirs, extra: { command: 'x' } });
    const goose = '~/.config/goose/config.yaml';
    box.write(goose, 'extensions:\n  developer:\n    type: builtin\n    name: developer\n');
    await box.sync({ prune: true });
    expect(box.readJson(CURSOR).mcpServers).toMatchObject(theirs);
    expect(box.entry(CURSOR, 'extra')).toBeUndefined();
    expect(box.read(goose)).toContain('type: builtin');
  });

  it("follows a project to its last server, but empties nobody's own settings", async () => {
    const box = machine();
    for (const file of ['.mcp.json', CLAUDE]) box.setServers(file, {});
    for (const file of ['.cursor/mcp.json', CURSOR]) box.setServers(file, { a: { command: 'a' } });
    await expect(box.sync({ prune: true })).rejects.toMatchObject({ code: 'no-servers' });
    expect(actions(await box.sync({ ...project, prune: true }))).toEqual(['cursor removed']);
  });
});

describe('remove with several names', () => {
  it('removes all or none, with their code and switches, as one command', async () => {
    const box = machine();
    await box.register({ name: 'a', source: box.builtProject('a') });
    for (const name of ['b', 'c']) {
      await box.register({ name, scope: 'local' });
      await box.disable({ name });
    }
    const before = box.read(CLAUDE);
    const remove = (...names: string[]) => removeServers({ names }, box.context);
    await expect(remove('a', 'typo')).rejects.toMatchObject({ code: 'not-registered' });
    expect(box.read(CLAUDE)).toBe(before);

    expect((await remove('a', 'b', 'c', 'a')).results).toHaveLength(3);
    expect(box.read(CLAUDE)).not.toMatch(/"[abc]"/);
    expect(box.exists('~/.claude/mcp-servers/a/dist')).toBe(false);
    await box.undo();
    expect(box.readJson(CLAUDE)).toEqual(JSON.parse(before));
  });
});
