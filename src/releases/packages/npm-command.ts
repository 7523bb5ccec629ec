import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expected } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { copyFile } from '../../system/files.ts';
import { run } from '../../system/run.ts';
import type { Package } from '../types.ts';
import { noSuchPackage, unreachable } from './errors.ts';
import { indexFlags } from './names.ts';

export const NPM_SETTINGS = '.npmrc';

const ALWAYS = [
  '--workspaces=false',
  '--global=false',
  '--no-update-notifier',
  // By default npm takes over a minute to give up on a network that is down.
  '--fetch-retry-mintimeout=300',
  '--fetch-retry-maxtimeout=2000',
];
const NOT_FOUND = /\b(E404|ETARGET|ENOVERSIONS)\b/;
const NO_NETWORK = /\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH|ETIMEDOUT|ENOTCACHED)\b/;

/** An empty project, in which npm has the user's settings and those of the package's project. */
export function makeNpmProject(folder: string, { project }: Package): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "name": "mcp-server", "private": true }\n');
  const settings = project && join(project, NPM_SETTINGS);
  if (settings && existsSync(settings)) copyFile(settings, join(folder, NPM_SETTINGS));
}

/** Runs the user's npm for a package, and returns its stdout. */
export async function runNpm(
  args: string[],
  wanted: Package,
  folder: string,
  context: Context,
): Promise<string> {
  const options = { cwd: folder, code: 'install-failed' };
  return run(['npm', ...args, ...indexFlags(wanted, 'npm'), ...ALWAYS], context, options).catch(
    (cause) => {
      const error = expected(cause);
      // A dependency may be what is missing, and then npm's own words say which.
      if (NOT_FOUND.test(error.message) && isAbout(wanted, error.message))
        throw noSuchPackage(wanted);
      const [code] = NO_NETWORK.exec(error.message) ?? [];
      throw code ? unreachable(wanted, code) : error;
    },
  );
}

function isAbout({ name }: Package, message: string): boolean {
  const output = message.slice(message.indexOf('\n'));
  const forms = [`'${name}@`, `for ${name}@`, `for ${name}\n`, 'No match found for version'];
  return forms.some((form) => output.includes(form));
}
