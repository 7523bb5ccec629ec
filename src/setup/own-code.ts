import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ignoreExpected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { type PackageJson, readPackageJson } from '../core/package-json.ts';
import { parentsOf, pathWithin } from '../core/paths.ts';
import { MANIFEST_FILE, readProject, type Variable } from '../core/project.ts';
import type { ServerSpec } from '../core/server.ts';
import { expandValue } from '../core/values.ts';
import { runBuild } from '../releases/build.ts';
import { buildNodeProject, USUAL_OUTPUT } from '../releases/node/build.ts';
import { nodeScript } from '../sources/node-script.ts';
import { programOf } from '../sources/program.ts';
import { gitStanding } from '../system/git-exclude.ts';

/** Claude Code's name for the project's folder, which no shell sets. */
export const PROJECT_VARIABLE = 'CLAUDE_PROJECT_DIR';

const NODE_FILE = /\.[cm]?[jt]s$|(^|\/)node_modules\//;
/** A package manager's script runs in the project's root, unless one of these moves it. */
const FOLDER_FLAG = /^(-C|--(prefix|dir|cwd))(=|$)/;
const ENVIRONMENT = /(^|\/)\.venv\//;

/** A server's code in the project itself, which a fresh clone cannot run yet. */
export interface OwnCode {
  /** The package or Python project that it belongs to. */
  folder: string;
  /** The file that the entry starts. It may not exist yet. */
  file: string;
  needs: 'build' | 'packages' | 'environment';
  /** What a generated project declares. */
  variables?: Record<string, Variable>;
}

/** Nothing for a server that its runner fetches or builds, as `npx PKG` and `uv run` do. */
export async function ownCodeOf(spec: ServerSpec, context: Context): Promise<OwnCode | undefined> {
  const root = context.host.cwd;
  if (spec.transport !== 'stdio') return undefined;
  const known = { [PROJECT_VARIABLE]: root, PWD: root };
  const words = [spec.command, ...spec.args].map((word) => expandValue(word, known));
  const { kind, id, via, rest } = programOf(words);
  // A launcher's first words say how to find the project, and the next what to start in it.
  const started = kind === 'launcher' ? [words[5]] : [words[0], kind === 'script' ? id : undefined];
  if (
    /^(npm|pnpm|yarn)$/.test(via) &&
    kind === 'program' &&
    !rest.some((it) => FOLDER_FLAG.test(it))
  )
    started.push('node_modules/.bin');
  for (const word of started) {
    const path = word && pathWithin(root, resolve(root, word));
    const code = path && codeAt(path, root);
    if (!code) continue;
    const isGenerated = existsSync(join(code.folder, MANIFEST_FILE));
    const project = isGenerated ? await readProject(code.folder).catch(ignoreExpected) : undefined;
    // A build that is committed is there to be run, and building again could change it.
    const standing =
      code.needs === 'build' && (await gitStanding(code.file, context).catch(ignoreExpected));
    const needs = standing && standing.state === 'tracked' ? 'packages' : code.needs;
    return { ...code, needs, variables: project?.variables };
  }
  return undefined;
}

function codeAt(path: string, root: string): OwnCode | undefined {
  const file = join(root, path);
  const folders = ['', ...parentsOf(path.replace(/(^|\/)(node_modules|\.venv)\/.*/s, '$1'))]
    .map((parent) => join(root, parent))
    .reverse();
  // A link in a clone must not lead a build out of it.
  const holding = (...names: string[]): string | undefined =>
    folders.find(
      (folder) =>
        names.some((name) => existsSync(join(folder, name))) &&
        pathWithin(realpathSync(root), realpathSync(folder)) !== undefined,
    );

  if (ENVIRONMENT.test(path)) {
    const folder = holding('pyproject.toml', 'requirements.txt');
    return folder === folders[0] && folder ? { folder, file, needs: 'environment' } : undefined;
  }
  const folder = NODE_FILE.test(path) ? holding('package.json') : undefined;
  if (!folder) return undefined;
  const { scripts, main, bin } = manifestOf(folder);
  const inside = pathWithin(folder, file) ?? '';
  const declared = [main, ...Object.values(typeof bin === 'string' ? { bin } : (bin ?? {}))];
  const isOutput =
    USUAL_OUTPUT.some((name) => inside.startsWith(`${name}/`)) ||
    (!existsSync(file) && declared.some((it) => it && resolve(folder, String(it)) === file));
  if (isOutput && scripts?.build) return { folder, file, needs: 'build' };
  // Anything else that is missing is a path on the machine of whoever wrote the list.
  const isThere = existsSync(file) || inside.startsWith('node_modules/');
  return isThere ? { folder, file, needs: 'packages' } : undefined;
}

function manifestOf(folder: string): PackageJson {
  try {
    return readPackageJson(folder);
  } catch (cause) {
    return ignoreExpected(cause) ?? {};
  }
}

export function describeBuild({ folder, needs }: OwnCode, root: string): string {
  const where = pathWithin(root, folder) || 'the project';
  return needs === 'build'
    ? `after installing the dependencies of ${where} and running its build`
    : `after installing the dependencies of ${where}, if they are missing`;
}

export async function buildOwnCode(
  { folder, file, needs }: OwnCode,
  given: Context,
): Promise<void> {
  // npm would otherwise rewrite the project's lock file in its own style.
  const env = { ...given.host.env, npm_config_save: 'false' };
  const context = { ...given, host: { ...given.host, env } };
  if (needs === 'environment') {
    return runBuild({ kind: 'python-project', root: folder, program: file }, context);
  }
  if (needs === 'build') return buildNodeProject(folder, context, 'build');
  // A plain script may need none of its project's packages.
  const isPlain =
    /\.[cm]?js$/.test(file) && existsSync(file) && !dirname(file).includes('node_modules');
  const build = isPlain ? nodeScript(file).build : undefined;
  return build ? runBuild(build, context) : buildNodeProject(folder, context, 'install-all');
}
