import { chmodSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { call, freePort, httpClient } from '../../support/http-server.ts';
import { projectAt } from '../../support/projects.ts';
import { testSandbox } from '../../support/test-sandbox.ts';
import { packed } from '../support/packed.ts';
import { pypiTool } from '../support/tools.ts';

const REPLAY = join(import.meta.dirname, '../support/replay-docker.mjs');
const KEY = 'k'.repeat(32);
const VISIT = `import os

from ..mcp_support import asset_path, data_path
from ..server import server


@server.tool()
def visit() -> dict[str, object]:
    with data_path("visits").open("a") as file:
        file.write(asset_path("texts/word").read_text())
    return {"visits": data_path("visits").read_text(), "uid": os.getuid()}
`;

test.each(['uv', 'pip'])(
  'the Dockerfile for %s replays, ships the assets and keeps data on its volume',
  async (manager) => {
    // The image's `pip install uv` finds it there already, and so leaves the system alone.
    const sandbox = testSandbox(packed({ installs: true, path: [await pypiTool('uv==0.14.0')] }));
    const flags = ['-t', 'python', '--package-manager', manager, '--no-install', '--no-git'];
    await sandbox.createMcpServer(['shop', ...flags], { reject: true });
    const project = projectAt(sandbox, 'shop');
    project.write('texts/word', 'hi');
    project.write('src/shop_mcp/tools/visit.py', VISIT);
    const manifest = { ...JSON.parse(project.read('mcp-server.json')), assets: ['texts'] };
    project.write('mcp-server.json', JSON.stringify(manifest));
    if (manager === 'uv') await sandbox.run('uv', ['lock'], { cwd: project.root, reject: true });
    const state = join(sandbox.root, 'images');
    mkdirSync(state);
    // The image's user has to reach its files.
    chmodSync(sandbox.root, 0o755);
    const port = await freePort();
    const env = {
      REPLAY_STATE: state,
      REPLAY_PORT: String(port),
      MCP_API_KEY: KEY,
      PIP_COMPILE: '0',
    };
    const docker = (...args: string[]) => sandbox.run(REPLAY, args, { cwd: project.root, env });
    const stateOf = async (name: string) =>
      JSON.parse((await docker('inspect', name)).stdout)[0].State;

    const built = await docker('build', '.');
    onTestFinished(async () => void (await docker('rm', 'one', 'two').then(() => docker('rmi'))));
    expect(built.exitCode, built.stderr).toBe(0);
    expect(readdirSync(join(state, 'final/app'))).toEqual(['.venv']);
    expect(readdirSync(join(state, 'final/app/.venv/bin'))).not.toContain('pytest');
    expect(readdirSync(join(state, 'build/app'))).not.toContain('.env');
    expect(await docker('run', 'shop')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('MCP_API_KEY is not set'),
    });

    for (const [name, visits] of Object.entries({ one: 'hi', two: 'hihi' })) {
      await docker(
        'run',
        '--detach',
        `--name=${name}`,
        '--env=MCP_API_KEY',
        '--volume=data:/data',
        'shop',
      );
      await expect
        .poll(async () => (await stateOf(name)).Health.Status, { timeout: 60_000 })
        .toBe('healthy');
      const { json } = await httpClient(`http://127.0.0.1:${port}`, KEY).send(call('visit'));
      expect(json.result.structuredContent).toEqual({ visits, uid: process.getuid?.() || 1000 });
      await docker('stop', name);
      expect(await stateOf(name)).toMatchObject({ ExitCode: 0, Health: { Status: 'starting' } });
    }
    expect(readFileSync(join(state, 'volumes/data/visits'), 'utf8')).toBe('hihi');
  },
);
