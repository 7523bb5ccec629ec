import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { installOnce } from './tools.ts';

/** The folder of better-sqlite3 12, compiled once for this Node. Its dependencies lie beside it. */
export async function betterSqlite() {
  const spec = 'better-sqlite3@12.6.2';
  const folder = await installOnce(
    `${spec}-abi${process.versions.modules}`,
    async (prefix, run) => {
      await run('npm', ['install', '--prefix', prefix, '--ignore-scripts', spec]);
      // Node's own headers, so that nothing is downloaded, and no optimising, which takes minutes.
      const settings = [
        `npm_config_nodedir=${dirname(dirname(process.execPath))}`,
        'CFLAGS=-O0',
        'CXXFLAGS=-O0',
      ];
      const folder = join(prefix, 'node_modules/better-sqlite3');
      await run('env', [...settings, 'npm', '--prefix', folder, 'run', 'build-release']);
    },
  );
  return join(folder, 'node_modules/better-sqlite3');
}

/** That build as a tarball with no install script, which stands in for the prebuilt download. */
export async function betterSqliteTarball() {
  const built = await betterSqlite();
  const name = `better-sqlite3-tarball-abi${process.versions.modules}`;
  const folder = await installOnce(name, async (folder, run) => {
    const copy = join(folder, 'package');
    for (const path of ['lib', 'LICENSE', 'build/Release/better_sqlite3.node']) {
      cpSync(join(built, path), join(copy, path), { recursive: true });
    }
    const manifest = JSON.parse(readFileSync(join(built, 'package.json'), 'utf8'));
    const plain = { ...manifest, scripts: {}, files: undefined };
    writeFileSync(join(copy, 'package.json'), JSON.stringify(plain));
    await run('tar', ['-czf', join(folder, 'better-sqlite3.tgz'), '-C', folder, 'package']);
  });
  return join(folder, 'better-sqlite3.tgz');
}
