import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { ignoreExpected } from '../../core/errors.ts';
import type { Context, Environment } from '../../core/host.ts';
import { readPackageJson } from '../../core/package-json.ts';
import { lstatOf, namesIn, withTemporaryFolder } from '../../system/files.ts';
import { run } from '../../system/run.ts';
import { digestOfFile } from '../digest.ts';
import { filesUnder } from '../list-files.ts';
import { distributionFiles } from '../python/deployed.ts';
import { OWN_CODE, sitePackagesOf } from '../python/paths.ts';
import type { Package } from '../types.ts';
import { projectName, requirementOf } from './names.ts';
import { makeNpmProject, runNpm } from './npm-command.ts';

// Servers write beside their code, which under npx and uvx lies in a cache.

/** The copy of a package that its runner starts on this machine. */
export interface CachedPackage {
  version: string;
  /** It is laid out as a deployed folder is: `node_modules` or `site-packages` is in it. */
  folder: string;
  /** The files that the server has made or changed, from `folder`. */
  data: string[];
}

const CODE = /\.([cm]?[jt]sx?|pyc?|pth|node|wasm|map|so|dylib|dll|exe|pyd)$|(^|\/)package\.json$/;
const NPM_OWN =
  /^(package-lock\.json|concurrency\.lock|node_modules\/\.(bin\/|package-lock\.json))/;
/** The innermost package on a path. */
const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+\//;
/** Unpacking gives a package's files about the same time. */
const UNPACKING_MS = 2000;

/** `text` is the package as the runner is given it, and `settings` its entry's variables. Nothing if the runner has no copy. */
export function findCached(
  wanted: Package,
  text: string,
  given: Context,
  settings?: Environment,
): Promise<CachedPackage | undefined> {
  const context = { ...given, host: { ...given.host, env: { ...given.host.env, ...settings } } };
  return wanted.registry === 'npm'
    ? findForNpx(wanted, text, context)
    : findForUvx(wanted, context);
}

async function findForNpx(
  wanted: Package,
  text: string,
  context: Context,
): Promise<CachedPackage | undefined> {
  const { home, platform } = context.host;
  const line = ['npm', 'config', 'get', 'cache', 'prefix'] as const;
  const said = await run(line, context, { cwd: wanted.project ?? home });
  const [cache = '', prefix = ''] = ['cache', 'prefix'].map(
    (key) => new RegExp(`^${key}=(.*?)\r?$`, 'm').exec(said)?.[1],
  );
  const own = `node_modules/${wanted.name}`;
  const versionIn = (folder: string): string | undefined =>
    fs.existsSync(join(folder, own, 'package.json'))
      ? readPackageJson(join(folder, own)).version
      : undefined;

  // npx prefers a global installation that fits.
  const global = platform === 'win32' ? prefix : join(prefix, 'lib');
  const { default: satisfies } = await import('semver/functions/satisfies.js');
  const installed = wanted.bin ? undefined : versionIn(global);
  const isGlobal = installed && (!wanted.version || satisfies(installed, wanted.version));
  const hash = createHash('sha512').update(text).digest('hex').slice(0, 16);
  const folder = isGlobal ? global : join(cache, '_npx', hash);
  const version = versionIn(folder);
  if (!version) return undefined;

  const published = await publishedSizes({ ...wanted, version }, context);
  const paths = filesUnder(folder, isGlobal ? own : '.').filter((path) => !NPM_OWN.test(path));
  const unpackedAt = new Map<string | undefined, number>();
  for (const path of paths.filter((it) => CODE.test(it))) {
    const owner = PACKAGE_FOLDER.exec(path)?.[0];
    const time = lstatOf(join(folder, path))?.mtimeMs ?? 0;
    unpackedAt.set(owner, Math.max(unpackedAt.get(owner) ?? 0, time));
  }
  const data = paths.filter((path) => {
    const stats = lstatOf(join(folder, path));
    const isProgram = stats?.isFile() && stats.mode & 0o100 && !/\.\w+$/.test(path);
    if (!stats || CODE.test(path) || isProgram || path.includes('/.bin/')) return false;
    const owner = PACKAGE_FOLDER.exec(path)?.[0];
    if (owner === `${own}/` && published.get(path.slice(owner.length)) !== stats.size) return true;
    return !owner || stats.mtimeMs > (unpackedAt.get(owner) ?? 0) + UNPACKING_MS;
  });
  return { version, folder, data };
}

/** The size of each file in the package's tarball, which npm usually has in its cache. */
function publishedSizes(exact: Package, context: Context): Promise<Map<string, number>> {
  return withTemporaryFolder(async (folder) => {
    makeNpmProject(folder, exact);
    const flags = ['--dry-run', '--json', '--prefer-offline', '--ignore-scripts'];
    const said = await runNpm(
      ['pack', `${exact.name}@${exact.version}`, ...flags],
      exact,
      folder,
      context,
    );
    const [{ files }] = Object.values(JSON.parse(said)) as [
      { files: { path: string; size: number }[] },
    ];
    return new Map(files.map(({ path, size }) => [path, size]));
  });
}

/** uv alone knows which of its environments it would use, so it is asked to name that one. */
async function findForUvx(wanted: Package, context: Context): Promise<CachedPackage | undefined> {
  const flags = [
    // `@latest` passes over a tool that is installed.
    ...(wanted.version === 'latest' ? ['--isolated'] : []),
    ...(wanted.asOf ? [`--exclude-newer=${wanted.asOf}`] : []),
  ];
  const question = ['python', '-Ic', 'import sys;print(sys.prefix)'];
  const environment = await run(
    ['uvx', '--offline', '--quiet', ...flags, '--from', requirementOf(wanted), ...question],
    context,
    { cwd: context.host.home },
  ).catch(ignoreExpected);
  if (!environment) return undefined;

  const site = sitePackagesOf(environment);
  const infos = namesIn(site).filter((name) => name.endsWith('.dist-info'));
  const info = infos.find((it) => projectName(it.split('-')[0] ?? '') === projectName(wanted.name));
  if (!info) return undefined;
  const own = distributionFiles(join(site, info));
  const installed = new Set(infos.flatMap((it) => [...distributionFiles(join(site, it)).keys()]));
  const isChanged = (path: string): boolean =>
    own.has(path) && own.get(path)?.digest !== digestOfFile(join(site, path));
  const data = filesUnder(site)
    .filter((path) => !CODE.test(path) && !/\.dist-info\/|__pycache__\//.test(path))
    .filter((path) => !installed.has(path) || isChanged(path))
    .map((path) => `${OWN_CODE}/${path}`);
  return { version: info.split(/-|\.dist-info/)[1] ?? '', folder: dirname(site), data };
}
