import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError, messageOf } from './errors.ts';
import { findUpward } from './project.ts';

type Ranges = Record<string, string>;

export interface PackageJson {
  name?: string;
  version?: string;
  main?: string;
  bin?: string | Record<string, string>;
  exports?: unknown;
  imports?: unknown;
  packageManager?: string;
  scripts?: Record<string, string>;
  dependencies?: Ranges;
  devDependencies?: Ranges;
  optionalDependencies?: Ranges;
  peerDependencies?: Ranges;
}

export function readPackageJson(folder: string): PackageJson {
  const file = join(folder, 'package.json');
  try {
    return { ...JSON.parse(new TextDecoder().decode(readFileSync(file))) };
  } catch (cause) {
    throw new CodedError('bad-project', `Cannot read ${file}: ${messageOf(cause)}`, {
      hint: 'Correct that file, or restore it from version control.',
      cause,
    });
  }
}

/** The real folder of the package that `name` means to code in `folder`. */
export function installedPackage(name: string, folder: string): string | undefined {
  const home = findUpward(folder, join('node_modules', name, 'package.json'));
  return home && realpathSync(join(home, 'node_modules', name));
}
