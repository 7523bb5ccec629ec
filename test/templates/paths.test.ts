import { cpSync, existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { useProject } from '../contract/targets.ts';
import { modern } from '../contract/wire.ts';

const FILES = {
  'migrations/001.sql': 'CREATE',
  'migrations-old/001.sql': 'OLD',
  'mcp-server.json': JSON.stringify({
    template: 'raw',
    assets: ['./migrations/', 'gone.txt'],
    variables: { REGION: { default: 'eu' }, TOKEN: { default: 'hunter2', secret: true } },
  }),
  'src/tools/where.ts': `
    import { assetPath, dataPath, defineTool, jsonSchema } from '../mcp/index.ts';
    import calculator from './calculator.ts';

    const { REGION, TOKEN } = process.env;
    export default defineTool({
      ...calculator,
      name: 'where',
      input: jsonSchema({ type: 'object' }),
      output: undefined,
      run: ({ asset, data }) =>
        ({ REGION, TOKEN, asset: asset && assetPath(...asset), data: data && dataPath(...data) }),
    });`,
  'test/where.test.ts': `
    import { existsSync } from 'node:fs';
    import { expect, test } from 'vitest';
    import { dataPath } from '../src/mcp/index.ts';
    import { startServer } from './support/server.ts';

    test('has .env, and data of its own', async () => {
      const server = await startServer();
      const { data } = await server.call('where', { data: [] });
      await server.close();
      expect(data.REGION).toBe('us');
      for (const folder of [data.data, dataPath()]) expect(folder).toContain('mcp-data-');
      expect(existsSync(data.data)).toBe(false);
    });`,
};

describe('a generated server', () => {
  const { sandbox, project } = useProject('raw', FILES);
  const dev = () => [project.at('scripts/run.mjs'), 'dev'];

  async function where(args: object, env = {}, program = [project.entry]) {
    const input = JSON.stringify(modern(1, 'tools/call', { name: 'where', arguments: args }));
    const { stdout, stderr } = await sandbox.run(process.execPath, program, { input, env });
    return { ...JSON.parse(stdout as string).result.structuredContent, stderr };
  }

  function writeEnv(text: string) {
    const file = project.write('.env', text);
    onTestFinished(() => rmSync(file));
  }

  function deployed() {
    const root = sandbox.at('~/deployed');
    for (const path of ['dist', 'package.json', 'migrations']) {
      cpSync(project.at(path), join(root, path), { recursive: true });
    }
    sandbox.write(join(root, '.deployment.json'), '{}');
    return { root, program: [join(root, 'dist/index.js')] };
  }

  test('finds its assets wherever it runs', async () => {
    const asset = ['migrations', '001.sql'];
    const { root, program } = deployed();
    expect((await where({ asset })).asset).toBe(project.at('migrations/001.sql'));
    expect((await where({ asset }, {}, dev())).asset).toBe(project.at('migrations/001.sql'));
    expect((await where({ asset }, {}, program)).asset).toBe(join(root, 'migrations/001.sql'));
  });

  test.each([
    [{ asset: ['migrations-old/001.sql'] }, 'migrations-old/001.sql is not an asset'],
    [{ asset: ['migrations', '../.env'] }, '.env is not an asset'],
    [{ asset: ['gone.txt'] }, 'gone.txt is missing'],
    [{ data: ['a/../../b'] }, 'leads out of the data folder'],
  ])('refuses %j', async (args, cause) => {
    expect((await where(args)).stderr).toContain(cause);
    expect((await where(args, {}, dev())).stderr).toContain(cause);
  });

  test.runIf(process.platform === 'linux')('keeps its data in the right folder', async () => {
    const { root, program } = deployed();
    const cases: [object, string[] | undefined, string][] = [
      [{ XDG_DATA_HOME: '' }, undefined, sandbox.at('~/.local/share/mcp-servers/shop')],
      [{ XDG_DATA_HOME: sandbox.at('~/xdg') }, undefined, sandbox.at('~/xdg/mcp-servers/shop')],
      [{ MCP_DATA_DIR: '~/mine' }, program, sandbox.at('~/mine')],
      [{ MCP_DATA_DIR: 'state' }, undefined, project.at('state')],
      [{}, program, join(root, 'data')],
      [{ MCP_VERIFY: '1' }, program, join(root, 'data')],
      [{}, dev(), project.at('.data')],
    ];
    for (const [env, program, folder] of cases) {
      expect((await where({ data: ['a.db'] }, env, program)).data).toBe(join(folder, 'a.db'));
      expect(statSync(folder).mode & 0o777).toBe(0o700);
    }
  });

  test.each([{}, { MCP_DATA_DIR: '~/live' }])('is verified without live data: %j', async (env) => {
    const { data } = await where({ data: ['a.db'] }, { ...env, MCP_VERIFY: '1' });
    expect(data).toContain('mcp-verify-');
    expect([existsSync(dirname(data)), sandbox.exists('~/live')]).toEqual([false, false]);
  });

  test('takes a variable from the environment, then .env, then its default', async () => {
    for (const program of [undefined, dev(), deployed().program]) {
      expect(await where({}, { REGION: '' }, program)).toMatchObject({ REGION: 'eu' });
    }
    expect(project.read('dist/index.js')).not.toContain('hunter2');
    writeEnv('\ufeff# Mine\r\nREGION=us\r\n');
    for (const program of [undefined, dev()]) {
      expect((await where({}, {}, program)).REGION).toBe('us');
      expect((await where({}, { REGION: 'jp' }, program)).REGION).toBe('jp');
    }
  });

  test('starts beside a Python environment called .env', async () => {
    mkdirSync(project.at('.env'));
    onTestFinished(() => rmSync(project.at('.env'), { recursive: true }));
    expect((await where({})).REGION).toBe('eu');
  });

  test('has .env in its tests, but never the real data', async () => {
    writeEnv('REGION=us\nMCP_DATA_DIR=~/real\n');
    const args = ['test', '--', 'where'];
    const { exitCode, stdout } = await sandbox.run('npm', args, { cwd: project.root });
    expect(exitCode, stdout as string).toBe(0);
    expect(sandbox.exists('~/real')).toBe(false);
  });
});
