import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { Parser } from 'tar/parse';
import { CodedError, messageOf } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { MOST_BYTES, MOST_FILES } from '../releases/list-files.ts';
import type { Package } from '../releases/types.ts';
import { packageSource, type WantedPackage } from './packages.ts';
import type { Source, SourceRequest } from './types.ts';

const WHEEL = /^(\w[\w.]*)-\d[^-]*(-[^-]+){3,4}\.whl$/;
/** What names a package, in the one folder that its tarball holds. */
const MANIFEST = /^(?:\.\/)?[^/]+\/(package\.json|PKG-INFO)$/;
const LARGEST_MANIFEST = 4 * 2 ** 20;

/** A tarball from `npm pack`, a wheel or a Python source distribution is installed as its package. */
export async function fromArchive(
  file: string,
  request: SourceRequest,
  context: Context,
): Promise<Source> {
  return packageSource(await packageIn(file), request, context);
}

export async function packageIn(file: string): Promise<WantedPackage> {
  if (/\.whl$/i.test(file)) {
    const name = WHEEL.exec(basename(file))?.[1];
    if (name) return { registry: 'pypi', name, file };
    throw badArchive(file, 'a wheel must keep its name, such as NAME-1.0-py3-none-any.whl');
  }
  const manifests = await manifestsIn(file).catch((error) => {
    if (error instanceof CodedError) throw error;
    throw badArchive(file, `it cannot be read as a tarball (${messageOf(error)})`);
  });
  // A Python package may carry a package.json for its tools.
  const registry: Package['registry'] = manifests.has('PKG-INFO') ? 'pypi' : 'npm';
  const name =
    registry === 'pypi'
      ? /^Name: *(\S+)/m.exec(manifests.get('PKG-INFO') ?? '')?.[1]
      : nameInJson(manifests.get('package.json'));
  if (name) return { registry, name, file };
  throw badArchive(file, 'it has no package.json or PKG-INFO that names a package');
}

function nameInJson(text = ''): string | undefined {
  try {
    const { name } = JSON.parse(text);
    return typeof name === 'string' ? name : undefined;
  } catch {
    return undefined;
  }
}

/** Reads to the end, so that a package manager is handed nothing damaged or without bound. */
function manifestsIn(file: string): Promise<Map<string, string>> {
  const manifests = new Map<string, string>();
  let [files, bytes] = [0, 0];
  const input = createReadStream(file);
  const parser = new Parser({
    strict: true,
    onReadEntry(entry): void {
      bytes += entry.size;
      if (++files > MOST_FILES || bytes > MOST_BYTES)
        parser.abort(badArchive(file, 'it expands to over 100,000 files or 1 GB'));
      const manifest = entry.size <= LARGEST_MANIFEST && MANIFEST.exec(entry.path)?.[1];
      const chunks: Buffer[] = [];
      entry.on('data', (chunk) => manifest && chunks.push(chunk));
      entry.on('end', () => manifest && manifests.set(manifest, decode(chunks)));
    },
  });
  return new Promise<Map<string, string>>((resolve, reject) => {
    parser.on('error', reject).on('end', () => resolve(manifests));
    input.on('error', reject).pipe(parser);
  }).finally(() => input.destroy());
}

function decode(chunks: Buffer[]): string {
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function badArchive(file: string, reason: string): CodedError {
  return new CodedError('bad-archive', `Cannot use ${basename(file)}: ${reason}.`, {
    hint: 'Give what npm pack or a Python build wrote. Unpack any other archive, and register its folder.',
  });
}
