import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CLIENTS, connect } from '../contract/clients.ts';
import { PATIENTLY } from '../contract/shared-cases.ts';
import { writeAll } from '../releases/support.ts';
import { projectAt } from '../support/projects.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { packed } from './support/packed.ts';
import { container, editJson } from './support/routes.ts';
import { npmTool } from './support/tools.ts';

const WORKSPACES = { private: true, workspaces: ['packages/*'] };
const MANAGERS = [
  { name: 'npm', range: '*', files: { 'package.json': WORKSPACES } },
  {
    name: 'pnpm',
    tool: 'pnpm@12.31.0',
    range: 'workspace:*',
    files: {
      'package.json': { private: true },
      'pnpm-workspace.yaml': 'packages:\n  - packages/*\n',
    },
  },
  {
    name: 'yarn',
    tool: 'yarn@1.22.22',
    range: '*',
    files: { 'package.json': WORKSPACES, 'yarn.lock': '' },
  },
  {
    name: 'yarn',
    tool: '@yarnpkg/cli-dist@4',
    range: 'workspace:*',
    files: { 'package.json': WORKSPACES, '.yarnrc.yml': 'nodeLinker: node-modules\n' },
  },
];

const sibling = (unit: string) =>
  `import ms from 'ms';\nexport const delay = (): string => \`\${ms('2s')} ${unit}\`;\n`;
const TOOL = `
import { delay } from '@acme/shared';
import * as z from 'zod';
import { defineTool } from '../mcp/index.ts';
import calculator from './calculator.ts';

export default defineTool({
  ...calculator,
  name: 'delay',
  input: z.strictObject({}),
  output: undefined,
  run: () => ({ delay: delay() }),
});`;

test.each(MANAGERS)(
  'a member of a $name workspace ($tool) uses a sibling that exports .ts',
  async (manager) => {
    const { name, tool, range, files } = manager;
    const path = tool ? [join(await npmTool([tool]), 'node_modules/.bin')] : [];
    const sandbox = testSandbox(packed({ installs: true, path }));
    writeAll(sandbox, 'repo', {
      ...(files as object),
      '.gitignore': 'node_modules\n',
      'packages/shared/package.json': {
        ...{ name: '@acme/shared', version: '1.0.0', private: true, type: 'module' },
        exports: './index.ts',
        dependencies: { ms: '2.1.3' },
      },
      'packages/shared/index.ts': sibling('ms'),
    });
    const atRoot = { cwd: sandbox.at('repo'), reject: true };
    await sandbox.run('git', ['init'], atRoot);
    await sandbox.createMcpServer(['servers/shop', '--yes'], atRoot);
    const project = projectAt(sandbox, 'repo/servers/shop');
    expect(
      readdirSync(project.root).filter((it) => /lock|workspace|yarn|^\.git(hub)?$/.test(it)),
    ).toEqual([]);

    const { devDependencies } = JSON.parse(project.read('package.json'));
    editJson(project, 'package.json', {
      devDependencies: { ...devDependencies, '@acme/shared': range },
    });
    project.write('src/tools/delay.ts', TOOL);
    await sandbox.createMcpServer(['add', 'http'], { cwd: project.root, reject: true });
    await sandbox.createMcpServer(['upgrade', '--check'], { cwd: project.root, reject: true });
    const called = async (cwd: string) =>
      (await sandbox.mcpInstall(['call', 'shop', 'delay'], { cwd: sandbox.at(cwd), reject: true }))
        .stdout;
    const register = (...flags: string[]) =>
      sandbox.mcpInstall(
        ['register', 'servers/shop', '-a', 'claude-code', '--yes', ...flags],
        atRoot,
      );
    async function start(file: string, cwd: string) {
      const entry = sandbox.readJson(file).mcpServers.shop;
      const session = await connect(
        () => ({ ...entry, env: sandbox.env, cwd: sandbox.at(cwd) }),
        CLIENTS[1],
      );
      onTestFinished(session.close);
      return async () => (await session.call('delay')).structuredContent.delay;
    }

    await register('--scope', 'project');
    expect(await (await start('repo/.mcp.json', 'repo/packages/shared'))()).toBe('2000 ms');

    await register('--dev');
    const developing = await start('~/.claude.json', '.');
    expect(await developing()).toBe('2000 ms');
    sandbox.write('repo/packages/shared/index.ts', sibling('milliseconds'));
    await expect.poll(developing, PATIENTLY).toBe('2000 milliseconds');

    await register();
    const docker = await container(sandbox);
    onTestFinished(async () => void (await docker.remove()));
    await docker.build(project, '../..');
    renameSync(sandbox.at('repo'), sandbox.at('away'));
    expect(await called('.')).toContain('2000 milliseconds');
    expect(await docker.call('delay')).toEqual({ delay: '2000 milliseconds' });
    for (const root of [sandbox.at('~/.claude/mcp-servers/shop'), docker.app]) {
      expect(readdirSync(join(root, 'node_modules'))).toEqual(['ms']);
    }
    expect(JSON.parse(sandbox.read('away/servers/shop/mcp-server.json')).packageManager).toBe(name);
  },
);
