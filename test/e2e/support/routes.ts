import { chmodSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect } from 'vitest';
import { PATIENTLY } from '../../contract/shared-cases.ts';
import { call, freePort, httpClient } from '../../support/http-server.ts';
import type { TestProject } from '../../support/projects.ts';
import { installerSettings, type Sandbox } from '../../support/sandbox.ts';

const REPLAY = join(import.meta.dirname, 'replay-docker.mjs');
const KEY = 'k'.repeat(40);

export function editJson(project: TestProject, file: string, change: object) {
  const data = { ...JSON.parse(project.read(file)), ...change };
  project.write(file, `${JSON.stringify(data, null, 2)}\n`);
}

/** Replaces `folder` with an archive's files, as a bundle's host does at each upgrade. */
export function unzipTo(sandbox: Sandbox, archive: string, folder: string) {
  rmSync(sandbox.at(folder), { recursive: true, force: true });
  for (const [path, bytes] of Object.entries(unzipSync(readFileSync(sandbox.at(archive))))) {
    sandbox.write(`${folder}/${path}`, bytes);
  }
}

/** Builds a project's Dockerfile without an engine, and runs it with one volume for all builds. */
export async function container(sandbox: Sandbox) {
  const [state, port] = [join(sandbox.root, 'images'), await freePort()];
  mkdirSync(state);
  // The image's user has to reach its files.
  chmodSync(sandbox.root, 0o755);
  const env = {
    ...installerSettings(),
    REPLAY_STATE: state,
    REPLAY_PORT: String(port),
    MCP_API_KEY: KEY,
  };
  const docker = (args: string[], cwd?: string) =>
    sandbox.run(REPLAY, args, { env, reject: true, ...(cwd && { cwd }) });
  const client = httpClient(`http://127.0.0.1:${port}`, KEY);
  const health = () => client.send({ method: 'GET', path: '/health' }).then(({ status }) => status);
  return {
    app: join(state, 'final/app'),
    async build({ root }: TestProject, context = '.') {
      await docker(['build', '--file=Dockerfile', context], root);
      rmSync(join(state, 'build'), { recursive: true });
    },
    /** Starts a container, calls one tool, and stops it. */
    async call(tool: string, input: object = {}) {
      await docker([
        'run',
        '--detach',
        '--name=one',
        '--env=MCP_API_KEY',
        '--volume=data:/data',
        'image',
      ]);
      try {
        await expect.poll(health, PATIENTLY).toBe(200);
        return (await client.send(call(tool, input))).json.result.structuredContent;
      } finally {
        await docker(['stop', 'one']);
      }
    },
    remove: () => docker(['rmi']),
  };
}
