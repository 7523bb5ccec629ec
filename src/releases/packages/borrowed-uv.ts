import { basename, delimiter, join } from 'node:path';
import type { Context } from '../../core/host.ts';
import { copyFile, withTemporaryFolder } from '../../system/files.ts';
import { findProgram } from '../../system/programs.ts';
import { run } from '../../system/run.ts';
import { installEnvironment } from '../python/environment.ts';
import { inEnvironment } from '../python/paths.ts';

/** uv reads none of pip's settings, and without them would ask the public index. */
const SETTINGS = {
  'index-url': 'UV_DEFAULT_INDEX',
  'extra-index-url': 'UV_INDEX',
  cert: 'SSL_CERT_FILE',
  proxy: 'ALL_PROXY',
};
const SETTING = /^(global|install|:env:)\.([\w-]+)='(.*)'$/gm;
const PRECEDENCE = ['global', 'install', ':env:'];

/** Runs work that goes by release dates, which pip cannot tell. Without uv, pip fetches one for it. */
export function withUv<T>(context: Context, work: (context: Context) => Promise<T>): Promise<T> {
  const { host } = context;
  if (findProgram('uv', host)) return work(context);
  return withTemporaryFolder(async (folder) => {
    const environment = join(folder, 'environment');
    const quiet = { ...context, onProgress: undefined };
    await installEnvironment(environment, { folder: host.home, install: ['uv'] }, quiet, 'pip');
    const python = inEnvironment(environment, 'python');
    const listed = await run([python, '-m', 'pip', 'config', 'list'], context, { cwd: folder });
    const settings = [...listed.matchAll(SETTING)]
      .toSorted(
        (one, other) => PRECEDENCE.indexOf(one[1] ?? '') - PRECEDENCE.indexOf(other[1] ?? ''),
      )
      .flatMap(([, , name = '', value = '']) => {
        const variable = SETTINGS[name as keyof typeof SETTINGS];
        return variable ? [[variable, value.replaceAll('\\n', ' ').trim()]] : [];
      });
    // In a folder of its own, so that uv does not build on the Python beside it, which is about to go.
    const programs = join(folder, 'programs');
    const uv = inEnvironment(environment, 'uv');
    copyFile(uv, join(programs, basename(uv)));
    const PATH = [programs, host.env.PATH].join(delimiter);
    const env = {
      ...host.env,
      ...Object.fromEntries(settings),
      PATH,
      UV_NO_CONFIG: '1',
      UV_NO_CACHE: '1',
    };
    return work({ ...context, host: { ...host, env } });
  });
}
