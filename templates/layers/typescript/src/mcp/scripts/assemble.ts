// After a build, gathers what the server needs beside its code:
//   assemble npm            for `npm pack`, which takes it from dist
//   assemble folder FOLDER  for the Dockerfile: a folder that runs with nothing but Node

import '../safety-net.ts';
import '../environment.ts';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readRecord } from '../build-record.ts';
import { ConfigError } from '../errors.ts';
import { findPackage } from '../find-package.mjs';
import { PACKED_ASSETS } from '../paths.ts';
import { ROOT } from '../root.mjs';
import { listAssets } from './assets.ts';
import { isInstalled } from './imports.mjs';
import { filesOf, readPackage, withDependencies } from './packages.ts';
import { refuseSecrets } from './secrets.ts';

function copy(files: string[], from: string, to: string): void {
  for (const file of files) {
    cpSync(join(from, file), join(to, file), { dereference: true, recursive: true });
  }
}

/** Whoever installs the package gets its "dependencies" from the registry, and nothing else. */
function checkDependencies(packages: string[]): void {
  const { dependencies, optionalDependencies, peerDependencies } = readPackage(ROOT);
  const declared = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
  const lacking = packages.filter((name) => !declared.includes(name));
  if (lacking.length > 0) {
    throw new ConfigError(
      `The server needs ${lacking.join(', ')}. Add each to "dependencies" in package.json, or to "bundle" in mcp-server.json.`,
    );
  }
  const siblings = declared.filter((name) => {
    const folder = findPackage(name, ROOT);
    return folder && !isInstalled(folder) && !packages.includes(name);
  });
  if (siblings.length > 0) {
    throw new ConfigError(
      `Move ${siblings.join(', ')} to "devDependencies" in package.json. A workspace package is bundled, and npm would look for it in the registry.`,
    );
  }
}

const [target, operand] = process.argv.slice(2);
const { packages = [] } = readRecord() ?? {};
const assets = listAssets();
const code = ['dist/index.js', 'dist/prelude.js'].filter((file) => existsSync(join(ROOT, file)));
refuseSecrets([...code, ...assets], (file) => readFileSync(join(ROOT, file)));

if (target === 'npm') {
  checkDependencies(packages);
  copy(assets, ROOT, PACKED_ASSETS);
} else if (target === 'folder' && operand) {
  const folder = resolve(operand);
  const { name, version } = readPackage(ROOT);
  copy([...code, ...(packages.length > 0 ? ['dist/build.json'] : []), ...assets], ROOT, folder);
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, version, type: 'module' }));
  for (const found of withDependencies(packages)) {
    copy(filesOf(found.folder), found.folder, join(folder, found.place));
  }
} else {
  throw new ConfigError('Usage: assemble npm | assemble folder FOLDER');
}
