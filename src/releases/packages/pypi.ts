import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expected } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { namesIn, removeTree } from '../../system/files.ts';
import { ENVIRONMENT_LINK } from '../layout.ts';
import { addListing, emptyListing, listFiles } from '../list-files.ts';
import { distributionFiles, takeOutOwnCode } from '../python/deployed.ts';
import { installEnvironment, preferredTool } from '../python/environment.ts';
import { OWN_CODE, sitePackagesOf } from '../python/paths.ts';
import type { Package } from '../types.ts';
import { withUv } from './borrowed-uv.ts';
import { chooseCommand } from './errors.ts';
import { indexFlags, projectName, requirementOf } from './names.ts';
import { explained, findOnPypi } from './pypi-index.ts';
import { pythonStartFile, START_FILES } from './start-files.ts';
import type { Installed, Places } from './types.ts';

const LOCK_FILE = 'requirements.lock';
const DIST_INFO = /^(.+)-([^-]+)\.dist-info$/;
/** How uv and pip say that the package needs a newer Python than the first one found. */
const NEEDS_PYTHON = /(?:depends\s+on\s+Python|not in '|Requires-Python )\s*(>=\s*3\.\d+)/g;
const ENTRY_POINT = /^\s*([^\s=]+)\s*=\s*([\w.]+)\s*:\s*([\w.]+)/gm;
const PROGRAM = /^"?\.\.[./\\]*(?:bin|Scripts)[/\\]([^/\\,"]+?)(?:\.exe)?"?,/gm;

export function installFromPypi(
  wanted: Package,
  places: Places,
  context: Context,
): Promise<Installed> {
  return wanted.asOf
    ? withUv(context, (equipped) => install(wanted, places, equipped))
    : install(wanted, places, context);
}

async function install(
  asked: Package,
  { store, scratch, lockedIn }: Places,
  context: Context,
): Promise<Installed> {
  const isUv = preferredTool(context) === 'uv';
  const isOpen = !asked.version && !asked.file;
  const wanted = isOpen ? { ...asked, version: await newestVersion(asked, isUv, context) } : asked;
  const lock = lockedIn && join(lockedIn, LOCK_FILE);
  const args = [
    ...(lock && fs.existsSync(lock) ? ['--constraint', lock] : []),
    ...(wanted.asOf ? ['--exclude-newer', wanted.asOf] : []),
    // By a setting of the user's, uv would link to its cache.
    ...(isUv ? ['--link-mode', 'copy'] : []),
    ...indexFlags(wanted, isUv ? 'uv' : 'pip'),
    wanted.file ?? requirementOf(wanted),
  ];
  const environment = join(store.environments, randomUUID().slice(0, 13));
  await installWithFittingPython(environment, args, context).catch((cause) => {
    throw explained(expected(cause), wanted);
  });

  const site = sitePackagesOf(environment);
  const distributions = namesIn(site).flatMap((folder) => {
    const [, name = '', version = ''] = DIST_INFO.exec(folder) ?? [];
    return name ? [{ name: projectName(name), version, info: join(site, folder) }] : [];
  });
  const own = distributions.find(({ name }) => name === projectName(wanted.name));
  if (!own) throw new Error(`${wanted.name} is not in the environment that was made for it.`);
  const pins = distributions.filter(({ name }) => name !== 'pip');
  const texts = {
    [START_FILES.pypi]: startFileFor(wanted, own.info),
    [LOCK_FILE]: pins.map(({ name, version }) => `${name}==${version}\n`).join(''),
  };
  const others = distributions.filter((it) => it !== own).map(({ info }) => info);
  takeOutOwnCode(environment, movableFiles(own.info, others), store);

  const listing = emptyListing();
  fs.mkdirSync(scratch, { recursive: true });
  for (const [path, text] of Object.entries(texts)) {
    fs.writeFileSync(join(scratch, path), text);
    listing.contents.set(path, join(scratch, path));
  }
  listing.links.set(ENVIRONMENT_LINK, environment);
  addListing(listing, listFiles(join(environment, OWN_CODE), ['.'], { published: true }), OWN_CODE);
  return { ...listing, version: own.version };
}

/** Left to themselves, uv and pip take an old version that suits the first Python that they find. */
async function newestVersion(
  asked: Package,
  isUv: boolean,
  context: Context,
): Promise<string | undefined> {
  try {
    return (await findOnPypi(asked, context)).version;
  } catch (cause) {
    // A system's Python may have no pip that can look it up, and still make an environment.
    if (isUv || /^(no-such-package|registry-unreachable)$/.test(expected(cause).code)) throw cause;
  }
}

async function installWithFittingPython(
  environment: string,
  install: string[],
  context: Context,
): Promise<void> {
  const needs = { folder: context.host.home, install };
  const quiet = { ...context, onProgress: undefined };
  await installEnvironment(environment, needs, quiet).catch((cause) => {
    const python = [...expected(cause).message.matchAll(NEEDS_PYTHON)].at(-1)?.[1];
    if (!python) throw cause;
    removeTree(environment);
    return installEnvironment(environment, { ...needs, python }, quiet);
  });
}

function startFileFor(wanted: Package, info: string): string {
  const read = (name: string): string =>
    fs.existsSync(join(info, name)) ? fs.readFileSync(join(info, name), 'utf8') : '';
  const section = /^\[console_scripts\]$(.*?)(?=^\[|$(?!\s))/ms.exec(read('entry_points.txt'));
  const entryPoints = new Map(
    [...(section?.[1] ?? '').matchAll(ENTRY_POINT)].map((it) => [it[1], `${it[2]}:${it[3]}`]),
  );
  const programs = [...read('RECORD').matchAll(PROGRAM)].map(([, name = '']) => name);
  const namesake = programs.find((name) => projectName(name) === projectName(wanted.name));
  const command = chooseCommand(wanted, programs, namesake ?? '');
  return pythonStartFile(command, entryPoints.get(command));
}

/** Python looks for a package in one folder, so one that other distributions add to stays whole. */
function movableFiles(info: string, others: string[]): string[] {
  const topOf = (path: string): string => path.split('/')[0] ?? '';
  const theirs = others.flatMap((other) => [...distributionFiles(other).keys()]);
  const own = [...distributionFiles(info).keys()];
  const all = new Set([...own, ...theirs]);
  const shared = new Set(theirs.map(topOf).filter((top) => all.has(`${top}/__init__.py`)));
  return own.filter((path) => !shared.has(topOf(path)));
}
