import { hash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { createSandbox } from '../../support/sandbox.ts';

/** Programs that the suites drive, kept between runs as some are hundreds of megabytes. */
const CACHE = join(tmpdir(), `create-mcp-server-tools-${userInfo().username}`);

type Run = (file: string, args: string[]) => Promise<unknown>;

export async function installOnce(
  name: string,
  install: (folder: string, run: Run) => Promise<unknown>,
  path: string[] = [],
) {
  const plain = name.replace(/[^\w.-]+/g, '_');
  const folder = join(CACHE, plain.length < 100 ? plain : hash('sha1', plain));
  const ready = `${folder}.ready`;
  mkdirSync(CACHE, { recursive: true });
  const retries = { retries: 1200, factor: 1, minTimeout: 500 };
  const release = await lock(folder, { realpath: false, retries, stale: 60_000 });
  const sandbox = createSandbox({ installs: true, path: [...path, '/usr/local/bin', '/usr/sbin'] });
  try {
    if (!existsSync(ready)) {
      rmSync(folder, { recursive: true, force: true });
      await install(folder, (file, args) => sandbox.run(file, args, { reject: true }));
      writeFileSync(ready, '');
    }
    return folder;
  } finally {
    sandbox.remove();
    await release();
  }
}

/** Installs pinned npm packages; their programs are in `node_modules/.bin` of the result. */
export function npmTool(specs: string[], path?: string[]) {
  const install = (folder: string, run: Run) =>
    run('npm', ['install', '--prefix', folder, ...specs]);
  return installOnce(`npm-${specs.join('+')}`, install, path);
}

/** Installs a conda-forge package, and returns the folder of its programs. */
export async function condaTool(spec: string) {
  const install = (folder: string, run: Run) =>
    run('micromamba', ['create', '-y', '--always-copy', '-p', folder, '-c', 'conda-forge', spec]);
  return join(await installOnce(`conda-${spec}`, install), 'bin');
}

/** Installs a PyPI package in an environment of its own, and returns the folder of its programs. */
export async function pypiTool(spec: string) {
  await debianTool('python3-venv', '/usr/share/doc/python3-venv');
  const folder = await installOnce(`pypi-${spec}`, async (folder, run) => {
    await run('python3', ['-m', 'venv', folder]);
    await run(join(folder, 'bin/pip'), ['install', spec]);
  });
  return join(folder, 'bin');
}

/** Returns `file`, installing the Debian package that holds it if it is missing. */
export async function debianTool(name: string, file: string) {
  if (existsSync(file)) return file;
  await installOnce(`debian-${name}`, async (_, run) => {
    const apt = ['DEBIAN_FRONTEND=noninteractive', 'apt-get', '-o', 'DPkg::Lock::Timeout=300'];
    await run('env', [...apt, 'update']);
    await run('env', [...apt, 'install', '-y', name]);
  });
  return file;
}

/** The folder of a current Node, for tools that have left Node 20 behind. */
export const node24 = () => condaTool('nodejs=24');
