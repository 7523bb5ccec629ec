import { mkdirSync, symlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { expect, test } from 'vitest';
import { findAgent } from '../../src/agents/registry.ts';
import { execute } from '../../src/install/commit.ts';
import { personalLocation } from '../../src/install/personal-location.ts';
import { withSession } from '../../src/install/session.ts';
import { isSlot, readTargets, slotsFor } from '../../src/install/targets.ts';
import { upsertStep } from '../../src/install/upsert-entry.ts';
import { checkout } from './checkout.ts';

type Checkout = Awaited<ReturnType<typeof checkout>>;

const placeOf = (m: Checkout, id: string) =>
  withSession('test', { dryRun: true }, m.context, (session) =>
    personalLocation(findAgent(id), session).then(
      ({ scope, file }) => `${scope} ${relative(m.root, file.path)}`,
      (error) => error.message,
    ),
  );

const add = (m: Checkout, id: string) =>
  withSession('test', {}, m.context, async (session) => {
    const agents = [findAgent(id)];
    const targets = await readTargets({ agents, scope: 'local', personal: true }, session);
    const spec = { transport: 'stdio' as const, command: 'demo-mcp', args: [], env: {} };
    const server = { kind: 'copy' as const, name: 'demo', spec, secrets: [], ownArgs: 0 };
    const steps = slotsFor('demo', targets, session).map((slot) =>
      isSlot(slot) ? upsertStep(slot, server, undefined, session, {}) : slot,
    );
    return execute({ command: 'test', steps, notes: [], isStrict: true }, session);
  });

test('local scope comes first, then a project file that git does not track', async () => {
  const m = await checkout({ 'opencode.json': '{}', '.cursor/mcp.json': '{}' });
  expect(await placeOf(m, 'claude-code')).toBe('local home/.claude.json');
  expect(await placeOf(m, 'windsurf')).toBe('local work/.devin/mcp_config.local.json');
  expect(await placeOf(m, 'codex')).toBe('project work/.codex/config.toml');
  expect(await placeOf(m, 'opencode')).toBe('project work/opencode.jsonc');
  expect(await placeOf(m, 'cursor')).toMatch(/which git tracks/);
  expect(await placeOf(m, 'copilot')).toMatch(/the team's list/);
  expect(await placeOf(m, 'goose')).toMatch(/no settings for one project/);
});

test('a file that git would still offer, or that lies elsewhere, is refused', async () => {
  const m = await checkout({ '.gitignore': '.vscode/*\n!.vscode/mcp.json\n' });
  expect(await placeOf(m, 'vscode')).toMatch(/"!" rule/);
  mkdirSync(m.at('~/.codex'));
  symlinkSync(m.at('~/.codex'), m.at('.codex'));
  expect(await placeOf(m, 'codex')).toMatch(/a link/);
  symlinkSync(m.at('~/missing'), m.at('.gemini'));
  expect(await placeOf(m, 'gemini')).toMatch(/a link/);
  await m.register({ scope: 'project', agents: ['cursor'] });
  expect(await placeOf(m, 'cursor')).toMatch(/waiting to be committed/);
  m.host.env.PATH = m.at('nothing');
  expect(await placeOf(m, 'zed')).toMatch(/git cannot say/);
});

test('git status stays clean in a subfolder and in a worktree, and undo takes only its own rule', async () => {
  const m = await checkout({ 'apps/[a] *b/.mcp.json': '{}' });
  const rules = m.read('.git/info/exclude');
  await m.git('worktree', 'add', '../second');
  for (const top of [m.cwd, m.at('../second')]) {
    m.host.cwd = `${top}/apps/[a] *b`;
    expect((await add(m, 'codex')).notes.join()).toMatch(/Git is told to ignore/);
    expect(m.read(`${m.host.cwd}/.codex/config.toml`)).toContain('demo-mcp');
    expect(await m.git('-C', top, 'status', '--porcelain')).toBe('');
  }
  await m.undo();
  expect(await m.git('status', '--porcelain')).toBe('');
  await m.undo();
  expect(m.read('.git/info/exclude')).toBe(rules);
});

test('without git the file is written, and it is excluded once there is a repository', async () => {
  const m = await checkout();
  await add(m, 'codex');
  expect(m.read('.codex/config.toml')).toContain('demo-mcp');
  await m.git('init');
  await add(m, 'codex');
  expect(await m.git('status', '--porcelain')).toBe('');
});
