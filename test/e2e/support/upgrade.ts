import { join } from 'node:path';
import { expect } from 'vitest';
import { edit, releasedProject, upgrade } from '../../scaffold/upgrade/support.ts';
import { testSandbox } from '../../support/test-sandbox.ts';
import { packed } from './packed.ts';
import { IN_CI, passPipeline } from './pipeline.ts';
import { pypiTool } from './tools.ts';

const ORDER = ['tool', 'orders_find', '--read-only', '-p', 'id:string'];

/** Makes a project with 0.1.0, uses it as its owner might, upgrades it and runs its pipeline. */
export async function upgradeInUse(dist: string, template: string, flags: string[] = []) {
  const python = template === 'python';
  const path = python ? [await pypiTool('uv==0.14.0')] : [];
  const sandbox = testSandbox(packed({ installs: true, path }));
  const project = await releasedProject(sandbox, dist, ['-t', template, ...flags]);
  const inProject = { cwd: project.root, reject: true };
  const add = (...words: string[]) =>
    sandbox.run(
      process.execPath,
      [join(dist, 'create-mcp-server.cjs'), 'add', ...words],
      inProject,
    );
  await add(...ORDER);
  if (!template.startsWith('raw'))
    await Promise.all([add('resource', 'guide'), add('prompt', 'review')]);

  if (python) {
    project.write('src/shop_mcp/tools/orders/money.py', 'CENTS = 100\n');
    edit(sandbox, 'src/shop_mcp/server.py', (text) => `${text}\n\n# Mine.\n`);
    await sandbox.run('uv', ['run', 'pytest', 'tests/test_contract.py'], inProject);
  } else {
    await sandbox.run('npm', ['install', 'fastest-levenshtein@1.0.16'], inProject);
    project.write(
      'src/tools/orders/near.ts',
      "import { distance } from 'fastest-levenshtein';\n\nexport default distance('a', 'b');\n",
    );
    edit(sandbox, 'src/tools/orders_find.ts', (text) => `import './orders/near.ts';\n${text}`);
    // Both use modules of ours that have moved.
    edit(sandbox, 'vitest.config.ts', (text) => text.replace('30_000', '60_000'));
    project.write(
      'test/mine.test.ts',
      `import { expect, test } from 'vitest';
import { ENTRY } from './support/launch.ts';

test('finds the build', () => expect(ENTRY).toContain('dist'));
`,
    );
    await sandbox.run('npx', ['vitest', 'run', 'contract', 'mine'], inProject);
  }

  const result = await upgrade(sandbox);
  expect(result, JSON.stringify(result.error)).toMatchObject({ exitCode: 0, installed: true });
  await passPipeline(sandbox);
  await sandbox.createMcpServer(['upgrade', '--check'], { ...IN_CI, cwd: project.root });
  return { sandbox, project };
}
