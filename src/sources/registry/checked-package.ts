import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError } from '../../core/errors.ts';
import { sha256 } from '../../core/hash.ts';
import type { Context } from '../../core/host.ts';
import { findPackage } from '../../releases/packages/indexes.ts';
import { npmSpec } from '../../releases/packages/names.ts';
import { makeNpmProject, runNpm } from '../../releases/packages/npm-command.ts';
import type { Package } from '../../releases/types.ts';
import { namesIn } from '../../system/files.ts';
import { scratchFolder } from '../../system/scratch.ts';
import { checkSha256, download } from '../download.ts';

/** Fetches the file of a package that has this checksum, so that those very bytes can be installed. */
export async function checkedFile(
  wanted: Package,
  expected: string,
  context: Context,
): Promise<string> {
  if (wanted.registry === 'npm') {
    const folder = scratchFolder(context);
    makeNpmProject(folder, wanted);
    await runNpm(['pack', npmSpec(wanted), '--ignore-scripts'], wanted, folder, context);
    const file = join(folder, namesIn(folder).find((name) => name.endsWith('.tgz')) ?? '');
    checkSha256(npmSpec(wanted), sha256().update(readFileSync(file)).digest('hex'), expected);
    return file;
  }
  const { version, files = [] } = await findPackage(wanted, context);
  const url = URL.parse(files.find((file) => file.sha256 === expected.toLowerCase())?.url ?? '');
  if (url && /^https?:$/.test(url.protocol)) return (await download(url, expected, context)).file;
  const message = `Your Python package index offers no file of ${wanted.name} ${version} with the published SHA-256, ${expected}.`;
  throw new CodedError('checksum-mismatch', message, {
    hint: 'Nothing of it was installed. Tell its publisher.',
  });
}
