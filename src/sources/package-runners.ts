import { usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { Scope } from '../core/server.ts';
import { indexFlags, isExact, npmSpec, requirementOf } from '../releases/packages/names.ts';
import type { Package } from '../releases/types.ts';
import { findProgram } from '../system/programs.ts';
import { OFFLINE_FIRST } from './offline-first.ts';

// Packages as people write them: after `npm:` or `pypi:`, and on a command line of npx or uvx.

const NAME = { npm: /^(@[\w.~-]+\/)?\w[\w.~-]*/, pypi: /^\w[\w.-]*(\[[\w,.-]+\])?/ };
/** Never a path, an address or another package. */
const VERSION = { npm: /^[\w^~<>=*][\w.^~<>=*+|-]*$/, pypi: /^[\w<>=~!][\w.*+!,<>=~-]*$/ };
/** Package managers take a name or a version with such an ending for a file. */
const ARCHIVE = /\.(tgz|tar(\.\w+)?|zip|whl)(\[|$)/i;
const COMMAND = /^\w[\w.+-]*$/;
export const DATE_FLAG = { npm: '--before=', pypi: '--exclude-newer=' };

/** `NAME`, `NAME@VERSION` or, for PyPI, a requirement such as `NAME==1.2`. Nothing is checked. */
export function parsePackage(registry: Package['registry'], text: string): Package {
  const [name = ''] = NAME[registry].exec(text) ?? [];
  const [, sign, rest] = /^(@|==(?!=)|(?=[<>~!=]))(.+)$/s.exec(text.slice(name.length)) ?? [];
  return sign === undefined ? { registry, name: text } : { registry, name, version: rest };
}

/** Each part goes on a command line, and may be a stranger's text. */
export function checkPackage<One extends Package>(wanted: One): One {
  if (isValid(wanted)) return wanted;
  const { name, version, bin } = wanted;
  if (bin !== undefined && !COMMAND.test(bin)) {
    throw usageError(
      'bad-package',
      `"${bin}" is not the name of a command.`,
      'Give its bare name.',
    );
  }
  const text = version === undefined ? name : `${name}@${version}`;
  const hint = 'Give one such as npm:@acme/server@1.2.0 or pypi:acme-server==1.2.0.';
  throw usageError('bad-package', `"${text}" is not the name of a package.`, hint);
}

export function isValid({ registry, name, version = '1', bin = 'a' }: Package): boolean {
  if (ARCHIVE.test(name) || ARCHIVE.test(version)) return false;
  return (
    NAME[registry].exec(name)?.[0] === name && VERSION[registry].test(version) && COMMAND.test(bin)
  );
}

/** The command that fetches and starts a package. Without `bin`, its last word is the package. */
export function runnerCommand(wanted: Package, scope: Scope, host: Host): string[] {
  if (wanted.registry === 'npm') return npx(wanted, []);
  // A committed entry must not depend on what this machine happens to have.
  const isPipx = scope !== 'project' && !findProgram('uvx', host) && findProgram('pipx', host);
  if (!isPipx) return uvx(wanted, []);
  const requirement = requirementOf(wanted);
  return [
    'pipx',
    'run',
    ...indexFlags(wanted, 'pip'),
    ...(wanted.bin ? ['--spec', requirement, wanted.bin] : [requirement]),
  ];
}

/** The command for a project's file: one exact version, started from the runner's cache if it is there. */
export function pinnedCommand(exact: Package): string[] {
  const dated = exact.asOf ? [DATE_FLAG[exact.registry] + exact.asOf] : [];
  return exact.registry === 'npm'
    ? npx(exact, ['--prefer-offline', ...dated])
    : [...OFFLINE_FIRST, ...uvx(exact, dated)];
}

function npx(wanted: Package, flags: string[]): string[] {
  const { bin } = wanted;
  const spec = npmSpec(wanted);
  return [
    'npx',
    '-y',
    ...flags,
    ...indexFlags(wanted, 'npm'),
    ...(bin ? ['--package', spec, bin] : [spec]),
  ];
}

function uvx(wanted: Package, flags: string[]): string[] {
  const { name, version, bin } = wanted;
  const isPlain = !bin && (version === 'latest' || isExact(wanted));
  const spec = isPlain ? `${name}@${version}` : requirementOf(wanted);
  return ['uvx', ...flags, ...indexFlags(wanted, 'uv'), ...(bin ? ['--from', spec, bin] : [spec])];
}
