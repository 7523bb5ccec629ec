import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { BUILT_ENTRY, findUpward, type Project } from '../../core/project.ts';
import { inEnvironment } from '../../releases/python/paths.ts';
import { removeEmptyFolders } from '../../system/files.ts';
import { run } from '../../system/run.ts';
import { pythonPackage } from '../components/plan.ts';
import { build, installDependencies } from '../dependencies.ts';
import { toolchainOf } from '../project-choices.ts';
import { isPythonToolchain, TOOLCHAINS } from '../toolchains.ts';
import { removingLeftovers, snapshot, writeFiles } from '../write.ts';
import type { UpgradePlan } from './plan.ts';

/** Carries out the plan, installs and builds. If that fails or is cancelled, all is as it was. */
export async function applyUpgrade(
  project: Project,
  { files, removed, edits }: UpgradePlan,
  { install = true }: { install?: boolean },
  context: Context,
): Promise<void> {
  const { root } = project;
  const toolchain = toolchainOf(project, context.host);
  const wasInstalled = isPythonToolchain(toolchain)
    ? existsSync(join(root, '.venv'))
    : !!findUpward(root, 'node_modules');
  const { lockfile } = TOOLCHAINS[toolchain];
  const lockFolder = lockfile && findUpward(root, lockfile);
  const restore = snapshot([
    ...[BUILT_ENTRY, ...removed.map(({ path }) => path)].map((path) => join(root, path)),
    ...(lockFolder ? [join(lockFolder, lockfile)] : []),
  ]);
  const copies = edits.map(({ copy, before }) => ({ path: copy, content: before }));
  let installing = false;

  async function installAndBuild(): Promise<void> {
    installing = true;
    // Python's caches of the new files would outlast a failed upgrade.
    const env = { ...context.host.env, PYTHONDONTWRITEBYTECODE: '1' };
    const tidy = { ...context, host: { ...context.host, env } };
    await installDependencies(root, toolchain, tidy);
    if (isPythonToolchain(toolchain)) await loadPython(project, tidy);
    else await build(root, toolchain, context);
  }

  context.signal?.throwIfAborted();
  try {
    // The copies come first, so that no moment has an edit in memory alone.
    await writeFiles(root, copies, async () => {
      for (const { path } of removed) {
        rmSync(join(root, path));
        removeEmptyFolders(join(root, path), join(root, path.replace(/\/.*/, '')));
      }
      await writeFiles(root, files, async () => {
        if (install) await removingLeftovers(root, installAndBuild);
        context.signal?.throwIfAborted();
      });
    });
  } catch (error) {
    restore();
    let hint = 'The project is as it was.';
    if (installing && wasInstalled) {
      context.onProgress?.('Putting the earlier packages back');
      await installDependencies(root, toolchain, { host: context.host }).catch(() => {
        hint = `The project's files are as they were. Run ${TOOLCHAINS[toolchain].install} for its packages.`;
      });
      restore();
    }
    if (!installing || !(error instanceof CodedError) || error.kind === 'cancelled') throw error;
    throw new CodedError(error.code, error.message, {
      hint: `${hint} Fix the problem shown above, or upgrade the files alone with --no-install.`,
      cause: error,
    });
  }
}

/** Python has no build. With its input closed, the server imports every module and exits. */
async function loadPython(project: Project, context: Context): Promise<void> {
  const { root } = project;
  context.onProgress?.('Loading the server');
  const python = inEnvironment(join(root, '.venv'), 'python');
  const options = { cwd: root, env: { MCP_VERIFY: '1' }, code: 'build-failed' };
  await run([python, '-m', pythonPackage(project)], context, options);
}
