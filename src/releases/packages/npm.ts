import * as fs from 'node:fs';
import { dirname, join, posix, relative, resolve } from 'node:path';
import type { Context } from '../../core/host.ts';
import { readPackageJson } from '../../core/package-json.ts';
import { pathWithin } from '../../core/paths.ts';
import { copyFile, moveFile, removeTree } from '../../system/files.ts';
import { emptyListing, filesUnder, type Listing } from '../list-files.ts';
import type { Package } from '../types.ts';
import { chooseCommand } from './errors.ts';
import { npmSpec } from './names.ts';
import { makeNpmProject, NPM_SETTINGS, runNpm } from './npm-command.ts';
import { nodeStartFile, START_FILES } from './start-files.ts';
import type { Installed, Places } from './types.ts';

const LOCK_FILES = ['package.json', 'package-lock.json'];
const ARCHIVE = 'package.tgz';
/** The layout and the lock file are ours to choose, whatever the user's settings say. */
const INSTALL = [
  ...['--omit=dev', '--install-strategy=hoisted', '--no-audit', '--no-fund'],
  ...['--package-lock', '--omit-lockfile-registry-resolved', '--save', '--save-exact'],
];
const NODE_SCRIPT = /^#!\s*(\S*env\s+(-S\s+)?)?\S*node\s*\n/;

export async function installFromNpm(
  wanted: Package,
  { scratch, lockedIn }: Places,
  context: Context,
): Promise<Installed> {
  const building = join(scratch, 'building');
  makeNpmProject(building, wanted);
  if (wanted.file) copyFile(wanted.file, join(building, ARCHIVE));
  const locks = lockedIn ? LOCK_FILES.filter((it) => fs.existsSync(join(lockedIn, it))) : [];
  if (lockedIn && locks.length === LOCK_FILES.length) {
    for (const name of locks) copyFile(join(lockedIn, name), join(building, name));
    await runNpm(['ci', ...INSTALL], wanted, building, context);
  } else {
    const spec = wanted.file ? `./${ARCHIVE}` : npmSpec(wanted);
    const before = wanted.asOf ? [`--before=${wanted.asOf}`] : [];
    await runNpm(['install', spec, ...INSTALL, ...before], wanted, building, context);
  }
  for (const path of [NPM_SETTINGS, 'node_modules/.package-lock.json']) {
    removeTree(join(building, path));
  }
  // A package that remembers where it was installed then fails in verification, and not later.
  const root = join(scratch, 'installed');
  moveFile(building, root);

  const [name = wanted.name] = Object.keys(readPackageJson(root).dependencies ?? {});
  const own = `node_modules/${name}`;
  const { version = '', bin = {} } = readPackageJson(join(root, own));
  const unscoped = posix.basename(name);
  const commands = typeof bin === 'string' ? { [unscoped]: bin } : bin;
  const names = Object.keys(commands);
  const areAliases = !wanted.bin && new Set(Object.values(commands)).size === 1;
  const command = chooseCommand(wanted, areAliases ? names.slice(0, 1) : names, unscoped);
  const file = posix.join(own, posix.join('/', commands[command] ?? ''));
  const startFile = nodeStartFile(file, { isScript: isNodeScript(join(root, file)) });
  fs.writeFileSync(join(root, START_FILES.npm), startFile);
  return { ...listInstalled(root, building), version };
}

/** With flags or another interpreter on its first line, a script has to start itself. */
function isNodeScript(file: string): boolean {
  const start = fs.existsSync(file) ? fs.readFileSync(file).toString('latin1', 0, 200) : '';
  return start.startsWith('#!') ? NODE_SCRIPT.test(start) : /\.[cm]?js$/.test(file);
}

/** Links stay links: a program in `.bin` finds its modules from its real path. */
function listInstalled(root: string, builtIn: string): Listing {
  const listing = emptyListing();
  for (const path of filesUnder(root)) {
    const file = join(root, path);
    if (!fs.lstatSync(file).isSymbolicLink()) {
      listing.contents.set(path, file);
      continue;
    }
    const from = dirname(join(builtIn, path));
    const target = resolve(from, fs.readlinkSync(file));
    const inside = pathWithin(builtIn, target);
    if (!fs.existsSync(inside === undefined ? target : join(root, inside))) continue;
    listing.links.set(path, inside === undefined ? target : relative(from, target));
  }
  return listing;
}
