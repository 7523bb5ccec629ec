import { describe, expect, test } from 'vitest';
import { LIBRARY } from '../scaffold/openapi/support.ts';
import { treeOf } from '../scaffold/support.ts';
import { releasedProject, upgrade } from '../scaffold/upgrade/support.ts';
import { releasedDist } from '../support/released.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { packed } from './support/packed.ts';
import { pypiTool } from './support/tools.ts';
import { upgradeInUse } from './support/upgrade.ts';

const dist = await releasedDist();
const ADDONS = ['--with', 'cli,fetch,openapi', '--openapi', LIBRARY, '--allow-writes'];

test.skipIf(!dist).each([
  ['sdk', ADDONS],
  ['raw', ADDONS],
  ['http', [...ADDONS, '--with', 'oauth']],
  ['raw-http', [...ADDONS, '--with', 'oauth']],
  ['python', []],
])(
  '%s from 0.1.0 passes its pipeline once upgraded (needs git history)',
  async (template, flags) => {
    await upgradeInUse(dist!, template, flags);
  },
);

describe.skipIf(!dist)('a project from 0.1.0 (needs git history)', () => {
  test('passes its pipeline once upgraded, with its package still bundled', async () => {
    const { project } = await upgradeInUse(dist!, 'sdk');
    expect(project.read('dist/index.js')).toContain('new Uint32Array(65536)');
  });

  test('in Python, is put back when a module that is now imported fails', async () => {
    const sandbox = testSandbox(packed({ installs: true, path: [await pypiTool('uv==0.14.0')] }));
    const project = await releasedProject(sandbox, dist!, ['-t', 'python']);
    project.write('src/shop_mcp/tools/drafts/half.py', 'raise RuntimeError("half done")\n');
    const state = () => [
      treeOf(project.at('src')),
      project.read('uv.lock'),
      project.read('pyproject.toml'),
    ];
    const before = state();
    const { error } = await upgrade(sandbox);
    expect(error).toMatchObject({
      code: 'build-failed',
      message: expect.stringContaining('half done'),
    });
    expect(state()).toEqual(before);
    await sandbox.run('uv', ['run', '--locked', 'pytest'], { cwd: project.root, reject: true });
  });
});
