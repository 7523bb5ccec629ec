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
