import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createSandbox, ROOT } from '../support/sandbox.ts';
import { openKeyring } from './support/keyring.ts';
import { packed } from './support/packed.ts';

const GUIDE = readFileSync(join(ROOT, 'docs/manage-a-team.md'), 'utf8');
const BLOCKS = [...GUIDE.matchAll(/```sh\n(.*?)```/gs)].map(([, script]) => script!);
const TOKEN = 'tok-4711-of-the-teammate';

function machine() {
  const sandbox = createSandbox(packed({ installs: true }));
  onTestFinished(() => sandbox.remove());
  sandbox.write('~/.gitconfig', '[user]\nname = test\nemail = test@example.com\n');
  sandbox.write('~/.claude.json', '{}');
  const sh = async (script: string, input = '') =>
    (await sandbox.run('bash', ['-ec', script], { input, reject: true })).stdout;
  return { ...sandbox, sh };
}

test("the guide's commands work as written", async () => {
  expect(BLOCKS).toHaveLength(3);
  const [share, setUp, update] = BLOCKS as [string, string, string];
  const [author, teammate] = [machine(), machine()];
  await author.sh('git init && create-mcp-server servers/shop --yes');
  await author.sh(share);
  expect(author.readJson('.mcp.json').mcpServers.shop.env.SHOP_TOKEN).toBe(`\${SHOP_TOKEN}`);

  const keyring = await openKeyring(teammate);
  onTestFinished(() => keyring.close());
  teammate.write('~/.cursor/mcp.json', '{}');
  await teammate.run('git', ['clone', author.cwd, '.'], { reject: true });
  const shown = await teammate.sh(setUp, TOKEN);
  expect(shown + teammate.read('~/.claude.json')).not.toContain(TOKEN);
  expect(await teammate.sh('git status --porcelain')).toBe('');
  expect(await teammate.sh('mcp-install secret list')).toMatch(/SHOP_TOKEN.*keychain.*shop/);
  const call =
    'mcp-install call shop calculator operation=multiply operand1=7 operand2=8 -a cursor';
  expect(await teammate.sh(call)).toContain('56');
  const { agents } = JSON.parse(await teammate.sh('mcp-install tools memory --json'));
  expect(agents.map(({ agent, hidden }: any) => [agent, hidden])).toEqual([
    ['claude-code', ['delete_entities']],
    ['cursor', ['delete_entities']],
  ]);

  const [undo, ...steps] = update.trim().split('\n').reverse();
  const committed = author.read('.mcp.json');
  expect(await author.sh(steps.reverse().join('\n'))).toContain('2025.9.25');
  expect(author.read('.mcp.json')).toMatch(/server-memory@(?!2025\.9\.25)\d/);
  await author.sh(undo!);
  expect(author.read('.mcp.json')).toBe(committed);
});
