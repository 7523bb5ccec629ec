import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { PACKAGE_MANAGERS, type PackageManagerName } from '../system/package-manager.ts';
import { run } from '../system/run.ts';
import { isPythonToolchain, type ToolchainId } from './toolchains.ts';

/** Where CI is set, pnpm and Yarn refuse to write the lock file, which is the job here. */
const MAY_LOCK = {
  YARN_ENABLE_IMMUTABLE_INSTALLS: 'false',
  npm_config_frozen_lockfile: 'false',
  pnpm_config_frozen_lockfile: 'false',
};

export async function installDependencies(
  root: string,
  toolchain: ToolchainId,
  context: Context,
): Promise<void> {
  try {
    if (isPythonToolchain(toolchain)) {
      const { installPythonProject } = await import('../releases/python/environment.ts');
      await installPythonProject(root, context, toolchain);
    } else {
      context.onProgress?.(`Installing dependencies with ${toolchain}`);
      const options = { cwd: root, env: MAY_LOCK, code: 'install-failed' };
      await run(PACKAGE_MANAGERS[toolchain].install, context, options);
    }
  } catch (error) {
    if (!(error instanceof CodedError) || error.kind === 'cancelled') throw error;
    const hint = `${error.hint} Nothing was kept; --no-install writes the files without this step.`;
    throw new CodedError(error.code, error.message, { hint, cause: error });
  }
}

export async function build(
  root: string,
  name: PackageManagerName,
  context: Context,
): Promise<void> {
  context.onProgress?.('Building');
  await run([...PACKAGE_MANAGERS[name].run, 'build'], context, { cwd: root, code: 'build-failed' });
}
