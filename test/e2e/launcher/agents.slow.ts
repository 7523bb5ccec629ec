import { expect, onTestFinished, test } from 'vitest';
import { installerSettings } from '../../support/sandbox.ts';
import { DRIVERS } from '../agents/drivers.ts';
import { claude, type Machine, machineWith } from '../agents/support.ts';

const MEMORY = 'npm:@modelcontextprotocol/server-memory';
const ENTITIES = { entities: [{ name: 'Ada', entityType: 'person', observations: [] }] };

/** Has the stand-in model follow a prompt, and gives what it was told. */
const PROMPTS: Record<string, (machine: Machine, prompt: string) => Promise<{ stdout: string }>> = {
  'claude-code': (machine, prompt) =>
    claude(machine, ['-p', prompt, '--allowedTools', 'mcp__memory,mcp__shop']),
  codex: ({ network }, prompt) =>
    network.run('codex', [
      ...['exec', '--skip-git-repo-check'],
      ...['memory', 'shop'].flatMap((name) => [
        ...['-c', `mcp_servers.${name}.default_tools_approval_mode="approve"`],
        ...['-c', `mcp_servers.${name}.required=true`],
      ]),
      prompt,
    ]),
};

test.each(Object.keys(PROMPTS))('%s starts only the server that it calls', async (id) => {
  const machine = await machineWith(id);
  onTestFinished(machine.remove);
  DRIVERS[id]!.prepare?.(machine);
  const installing = { env: installerSettings(), reject: true };
  const options = ['-a', id, '--lazy', '--log', '--yes'];
  await machine.mcpInstall(
    ['register', `${MEMORY}@2025.11.25`, '--name', 'memory', ...options],
    installing,
  );
  await machine.createMcpServer(['shop', '-t', 'raw', '--yes', '--no-git'], installing);
  await machine.mcpInstall(['register', './shop', ...options], installing);

  const ask = async (prompt: string) => (await PROMPTS[id]!(machine, prompt)).stdout;
  const events = async (name: string) =>
    JSON.parse((await machine.mcpInstall(['logs', name, '--json'])).stdout).events as any[];
  const starts = async () => {
    const logs = await Promise.all(['memory', 'shop'].map(events));
    return logs.map((all) => all.filter(({ event }) => event === 'start').length);
  };

  await ask('hello');
  expect(machine.read('model.log.offered')).toMatch(/create_entities/);
  expect(machine.read('model.log.offered')).toMatch(/calculator/);
  expect(await starts()).toEqual([0, 0]);

  const product = { operation: 'multiply', operand1: 7, operand2: 8 };
  expect(await ask(`CALL mcp__shop__calculator ${JSON.stringify(product)}`)).toContain('56');
  expect(await starts()).toEqual([0, 1]);

  await ask(`CALL mcp__memory__create_entities ${JSON.stringify(ENTITIES)}`);
  await machine.mcpInstall(['update', 'memory', '--to', '2026.8.31', '--yes'], installing);
  await ask('hello');
  expect(await starts()).toEqual([1, 1]);
  expect(await ask('CALL mcp__memory__read_graph {}')).toContain('Ada');
  expect(await events('memory')).toContainEqual(
    expect.objectContaining({ agent: id, target: 'read_graph', outcome: 'ok' }),
  );
  const running = () => machine.run('pgrep', ['-af', machine.at('~/.claude/mcp-servers')]);
  await expect.poll(async () => (await running()).stdout, { timeout: 20_000 }).toBe('');
});
