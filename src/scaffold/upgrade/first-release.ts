// 0.1.0 left no record in its projects, so its templates are kept and filled in again.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { packageFile } from '../../core/package-files.ts';
import { installedPackage, type PackageJson, readPackageJson } from '../../core/package-json.ts';
import { type Piece, toPiece } from '../assemble.ts';
import { type Choices, featuresOf, type Variables, variablesFor } from '../variables.ts';
import type { Release } from './assembly.ts';
import type { OwnFiles } from './own-files.ts';

const PLUMBING =
  /^(src\/(mcp|commands|web|rest|\w+\/mcp_support)|scripts|test\/support)\/|\/__main__\.py$/;

/** Written by scripts/archive-first-release.ts. */
export interface Archive {
  layers: Record<string, Record<string, string>>;
  /** The variables that depend on the package manager, by its name. */
  toolchains: Record<string, Pick<Variables, 'packageManager' | 'pipeline'>>;
}

export const ARCHIVE_FILE = 'released/0.1.0.json.br';

export function firstRelease(): Release {
  const bytes = brotliDecompressSync(readFileSync(packageFile('templates', ARCHIVE_FILE)));
  const { layers, toolchains }: Archive = JSON.parse(bytes.toString());
  const applies = (layer: string, choices?: Choices): boolean =>
    !!choices && layer.split('+').every((feature) => featuresOf(choices).includes(feature));
  function piecesFor(choices: Choices, earlier?: Choices): Piece[] {
    const variables = { ...variablesFor(choices), ...toolchains[choices.packageManager] };
    return Object.entries(layers)
      .filter(([layer]) => applies(layer, choices) && !applies(layer, earlier))
      .flatMap(([, files]) => Object.entries(files))
      .map(([path, content]) => toPiece({ path, content }, variables));
  }
  return { piecesFor, revision: 0, isPlumbing: (path) => PLUMBING.test(path) };
}

/** The packages that the owner added, which 0.1.0 put inside dist/index.js with the template's. */
export function bundledPackages(root: string, ours: PackageJson, own: OwnFiles): string[] {
  const { dependencies, optionalDependencies, devDependencies } = readPackageJson(root);
  const sources = [...own].filter(([path]) => path.startsWith('src/')).map(([, text]) => text);
  const isImported = (name: string): boolean =>
    sources.some((text) =>
      [...'\'"'].some((q) => text.includes(q + name + q) || text.includes(`${q}${name}/`)),
    );
  const names = [
    ...Object.keys({ ...dependencies, ...optionalDependencies }),
    ...Object.keys(devDependencies ?? {}).filter(isImported),
  ];
  const fromTemplate = { ...ours.dependencies, ...ours.devDependencies };
  return [...new Set(names)]
    .filter((name) => !(name in fromTemplate) && !isNative(name, root))
    .sort();
}

/** Such a package never worked inside the bundle. */
function isNative(name: string, root: string): boolean {
  const folder = installedPackage(name, root);
  return !!folder && existsSync(join(folder, 'binding.gyp'));
}
