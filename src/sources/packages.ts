import { usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { findProgram } from '../system/programs.ts';
import type { SourceRequest } from './types.ts';

const PACKAGE_SPEC = {
  npm: /^(@[\w.~-]+\/)?\w[\w.~-]*(@[^\s/]+)?$/,
  pypi: /^\w[\w.-]*(\[[\w,.-]+\])?((@|[=<>~!]=|[<>])[\w.*+!,<>=~-]+)?$/,
};

/** The command that fetches and starts a package. Its last word is the package. */
export function packageCommand(
  registry: 'npm' | 'pypi',
  spec: string,
  { scope }: SourceRequest,
  host: Host,
): string[] {
  if (!PACKAGE_SPEC[registry].test(spec)) {
    const hint = 'Give one such as npm:@acme/server@1.2.0 or pypi:acme-server==1.2.0.';
    throw usageError('bad-package', `"${spec}" is not the name of a package.`, hint);
  }
  if (registry === 'npm') return ['npx', '-y', spec];
  // A committed entry must not depend on what this machine happens to have.
  const pipx = scope !== 'project' && !findProgram('uvx', host) && findProgram('pipx', host);
  return pipx ? ['pipx', 'run', spec.replace('@', '==')] : ['uvx', spec];
}
