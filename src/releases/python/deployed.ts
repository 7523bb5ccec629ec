import * as fs from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CodedError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { lstatOf, moveFile, namesIn, removeTree } from '../../system/files.ts';
import { digest, fileRecord, shortHex } from '../digest.ts';
import type { Store } from '../layout.ts';
import { digestOfInputs, filesUnder, LINK_HINT } from '../list-files.ts';
import type { FileRecord, Inputs, PythonNeeds } from '../types.ts';
import { installEnvironment } from './environment.ts';
import { inEnvironment, OWN_CODE, sitePackagesOf } from './paths.ts';
import { DECLARATIONS, needsOfProject } from './pyproject.ts';
import { writeStartHook } from './start-hook.ts';

/** Path, hash and size. The hash may be absent, or of another kind than ours. */
const RECORD_ROW = /^"?(.+?)"?,(?:sha256=([\w-]+)=*,(\d+)|[^,\n]*,\d*)$/gm;

interface Wanted {
  /** Default: what the project in `root` declares. */
  needs?: PythonNeeds;
  root: string;
  /** What the project is installed from, if it is a package. */
  inputs: Inputs;
}

/**
 * An environment that needs nothing outside the deployment but Python, made again only when what
 * goes into it changes. The project's own modules are taken out, into its `OWN_CODE`: they are
 * deployed like any other code, so that what they write beside themselves outlasts the environment.
 */
export async function environmentFor(
  { root, inputs, needs = needsOfProject(root) }: Wanted,
  store: Store,
  context: Context,
): Promise<string> {
  const { folder: from, ...rest } = needs;
  const declared = digestOfInputs({ root: from, paths: DECLARATIONS });
  const own = needs.install.includes('.') && digestOfInputs(inputs);
  const folder = join(store.environments, digest(JSON.stringify([rest, declared, own])));
  const finished = join(folder, '.finished');
  // Its Python is a link, which dies with the installation that it came from.
  if (fs.existsSync(finished) && fs.existsSync(inEnvironment(folder, 'python'))) return folder;

  removeTree(folder);
  await installEnvironment(folder, needs, context);
  refuseEditable(folder);
  takeOutOwnCode(folder, [...ownFiles(folder, from).keys()], store);
  fs.writeFileSync(finished, '');
  return folder;
}

/** Moves these paths of site-packages to `OWN_CODE`, and has Python look in the deployed folder. */
export function takeOutOwnCode(environment: string, paths: string[], store: Store): void {
  const site = sitePackagesOf(environment);
  for (const path of paths) moveFile(join(site, path), join(environment, OWN_CODE, path));
  // An emptied folder would pass for a namespace package.
  for (const name of namesIn(join(environment, OWN_CODE))) {
    const left = join(site, name);
    if (fs.existsSync(left) && filesUnder(left).length === 0) removeTree(left);
  }
  writeStartHook(environment, store);
}

interface Origin {
  /** Its `.dist-info` folder. */
  info: string;
  url: string;
  dir_info?: { editable?: boolean };
}

/** The packages that came from a folder or an address, and not from an index. */
function originsIn(environment: string): Origin[] {
  const site = sitePackagesOf(environment);
  return namesIn(site).flatMap((name) => {
    const file = join(site, name, 'direct_url.json');
    const isKnown = name.endsWith('.dist-info') && fs.existsSync(file);
    return isKnown ? [{ ...JSON.parse(fs.readFileSync(file, 'utf8')), info: dirname(file) }] : [];
  });
}

function refuseEditable(environment: string): void {
  const editable = originsIn(environment).find((it) => it.dir_info?.editable);
  if (!editable) return;
  const name = basename(editable.info).split('-')[0];
  const message = `${name} is installed as editable, so it would not outlast its source.`;
  throw new CodedError('not-copyable', message, {
    hint: `Depend on it without -e. Or: ${LINK_HINT}`,
  });
}

/** The modules and data that installing the project in `root` put in site-packages. */
export function ownFiles(environment: string, root: string): Map<string, FileRecord> {
  const isOwn = ({ url }: Origin): boolean =>
    url.startsWith('file:') && relative(fileURLToPath(url), root) === '';
  const info = originsIn(environment).find(isOwn)?.info;
  return info ? distributionFiles(info) : new Map();
}

/** What the distribution with this `.dist-info` folder put in site-packages. */
export function distributionFiles(info: string): Map<string, FileRecord> {
  const rows = fs.readFileSync(join(info, 'RECORD'), 'utf8');
  const files = new Map<string, FileRecord>();
  for (const [, path = '', hash, size] of rows.matchAll(RECORD_ROW)) {
    if (/^\.\.|\.dist-info\/|__pycache__\//.test(path)) continue;
    if (hash) {
      files.set(path, { digest: shortHex(Buffer.from(hash, 'base64url')), size: Number(size) });
      continue;
    }
    const file = join(dirname(info), path);
    if (lstatOf(file)?.isFile()) files.set(path, fileRecord(file));
  }
  return files;
}
