import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gt } from '@renovatebot/pep440';
import { parse } from 'smol-toml';
import { CodedError, expected } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { withTemporaryFolder } from '../../system/files.ts';
import { run } from '../../system/run.ts';
import { findPython, preferredTool } from '../python/environment.ts';
import type { Package } from '../types.ts';
import { noSuchPackage, unreachable } from './errors.ts';
import { indexFlags, projectName, requirementOf } from './names.ts';
import type { Published, Standing } from './types.ts';

// The user's own uv or pip asks the index, as it alone knows their mirrors and sign-ins.

/** High enough that no release is passed over for needing a newer Python. */
const NEWEST_PYTHON = '3.14';
const NO_NETWORK =
  /dns error|tcp connect error|operation timed out|NewConnectionError|ConnectTimeoutError|invalid peer certificate|SSLError/i;
const NOT_FOUND =
  /(?:no version of|satisfies the requirement|Because) ([\w.-]+)(?:\S* (?:was not found|was yanked|\(from versions|and you require))/g;

export async function findOnPypi(wanted: Package, context: Context): Promise<Published> {
  const find = preferredTool(context) === 'uv' ? findWithUv : findWithPip;
  return withTemporaryFolder((folder) =>
    find({ ...wanted, name: projectName(wanted.name) }, context, folder),
  ).catch((cause) => {
    throw explained(expected(cause), wanted);
  });
}

async function findWithUv(wanted: Package, context: Context, folder: string): Promise<Published> {
  const file = join(folder, 'requirements.in');
  writeFileSync(file, requirementOf(wanted));
  const anywhere = ['--universal', '--python-version', NEWEST_PYTHON];
  const output = ['--no-deps', '--no-cache', '--quiet', '--format', 'pylock.toml'];
  const lock = join(folder, 'pylock.toml');
  await run(
    ['uv', 'pip', 'compile', file, ...anywhere, ...indexFlags(wanted, 'uv'), ...output, '-o', lock],
    context,
    {
      cwd: context.host.home,
    },
  );
  type File = { 'upload-time'?: Date; url?: string; hashes?: { sha256?: string } };
  type Locked = { version: string; sdist?: File; wheels?: File[] };
  const [found] = parse(readFileSync(lock, 'utf8')).packages as unknown as [Locked];
  const uploaded = (found.wheels?.[0] ?? found.sdist)?.['upload-time'];
  const files = [...(found.wheels ?? []), found.sdist].map((it) => ({
    url: it?.url,
    ...it?.hashes,
  }));
  return { version: found.version, publishedAt: uploaded?.getTime(), files };
}

async function findWithPip(wanted: Package, context: Context): Promise<Published> {
  const python = await findPython(context);
  const only = ['--dry-run', '--no-deps', '--ignore-installed', '--ignore-requires-python'];
  const output = ['--quiet', '--no-input', '--no-cache-dir', '--report', '-'];
  const report = await run(
    [
      python,
      '-Im',
      'pip',
      'install',
      ...only,
      ...output,
      ...indexFlags(wanted, 'pip'),
      requirementOf(wanted),
    ],
    context,
    {
      cwd: context.host.home,
      env: { PIP_REQUIRE_VIRTUALENV: '0' },
      hint: 'Looking up a version takes uv, or pip 22.2 or later.',
    },
  );
  const [{ metadata, download_info: file }] = JSON.parse(report).install;
  return { version: metadata.version, files: [{ url: file.url, ...file.archive_info?.hashes }] };
}

/** A failure of uv or pip in our words, where it is one of the usual two. */
export function explained(error: CodedError, wanted: Package): CodedError {
  // uv downloads a Python from elsewhere than the index.
  if (error.code === 'missing-python') return error;
  const output = error.message.replace(/\s+/g, ' ');
  const [reason] = NO_NETWORK.exec(output) ?? [];
  if (reason) return unreachable(wanted, reason);
  const missing = [...output.matchAll(NOT_FOUND)].map(([, name = '']) => projectName(name));
  return missing.includes(projectName(wanted.name)) ? noSuchPackage(wanted) : error;
}

export async function standingOnPypi(installed: Package, context: Context): Promise<Standing> {
  const { version = '' } = installed;
  const find = (range?: string): Promise<Published | undefined> =>
    findOnPypi({ ...installed, version: range }, context).catch((error) => {
      if (error instanceof CodedError && error.code === 'no-such-package') return undefined;
      throw error;
    });
  const newest = await find();
  // A yanked release is given only to those who pin it with ==.
  const isOffered = newest?.version === version || (await find(`>=${version},<=${version}`));
  const isNewer = newest && (!isOffered || gt(newest.version, version));
  return {
    latest: isNewer ? newest.version : undefined,
    status: isOffered ? undefined : 'withdrawn',
  };
}
