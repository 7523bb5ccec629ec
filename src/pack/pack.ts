import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { usageError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { hasFeature, isHttpOnly, type Project, requireProject } from '../core/project.ts';
import { suggest } from '../core/suggest.ts';
import { type Target as Reachable, withTarget } from '../doctor/target.ts';
import type { Tool } from '../probe/protocol.ts';
import { requireWorking } from '../probe/verify.ts';
import { buildProject } from '../releases/build.ts';
import { withTemporaryFolder } from '../system/files.ts';
import type { Artifact, PackRequest, Target } from './types.ts';
import { checkDeclarations, localSettings } from './variables.ts';

/** Each kind of artifact, and the flags that are for it alone. */
const KINDS: Record<string, { load(): Promise<{ target: Target }>; flags: (keyof PackRequest)[] }> =
  {
    mcpb: { load: () => import('./mcpb.ts'), flags: [] },
    vsix: { load: () => import('./vsix.ts'), flags: ['publisher'] },
    plugin: { load: () => import('./plugin.ts'), flags: [] },
    registry: { load: () => import('./registry.ts'), flags: ['name', 'url'] },
  };

export interface Packed {
  file: string;
  contents: string[];
  /** What the server offered when it was started. Absent in a dry run. */
  tools?: string[];
  notes: string[];
}

/** Builds the project around the working folder, starts what it would ship, and then writes it. */
export async function packProject(
  kind: string,
  request: PackRequest,
  context: Context,
): Promise<Packed> {
  const chosen = Object.hasOwn(KINDS, kind) && KINDS[kind];
  if (!chosen) {
    const message = kind ? `Cannot pack "${kind}".` : 'Say what to pack.';
    throw usageError('usage', message, suggest(kind, Object.keys(KINDS)));
  }
  refuseOtherFlags(kind, request);
  const project = await requireProject(context.host.cwd);
  checkDeclarations(project, context.host);
  const artifact = await (await chosen.load()).target(project, request, context);
  const { defaultFile } = artifact;
  const file = request.out
    ? resolve(context.host.cwd, request.out)
    : join(project.root, defaultFile.replace(/[\\/]/g, '-'));
  await artifact.checkDestination(file);
  const describe = (): Packed => ({
    file,
    contents: artifact.contents(),
    notes: artifact.notes(file),
  });
  if (request.dryRun) return describe();

  if (hasFeature(project, 'typescript')) await buildProject(project.root, context);
  const described = describe();
  const tools = await tryOut(artifact, project, context);
  await artifact.write(file, tools);
  return { ...described, notes: artifact.notes(file), tools: tools.map(({ name }) => name) };
}

function refuseOtherFlags(kind: string, request: PackRequest): void {
  for (const [other, { flags }] of Object.entries(KINDS)) {
    const flag = other !== kind && flags.find((it) => request[it] !== undefined);
    if (flag) throw usageError('usage', `--${flag} is for pack ${other}.`, 'Leave it out.');
  }
}

function tryOut(artifact: Artifact, project: Project, context: Context): Promise<Tool[]> {
  const { host, onProgress } = context;
  return withTemporaryFolder(async (folder) => {
    const target = artifact.stage(folder);
    // So that no service starts, and nothing touches the developer's own database.
    const env = { ...trialVariables(project, host), MCP_VERIFY: '1' };
    // The steps in between would speak of deploying, and of the temporary folder.
    const quiet = { ...context, onProgress: undefined };
    onProgress?.('Starting what will be shipped');
    const start = async ({ launch, redactor }: Reachable): Promise<Tool[]> =>
      (await requireWorking(launch, quiet, { redactor, name: project.name })).tools;
    if (!isHttpOnly(project)) return await withTarget({ target, env }, quiet, start);

    // A server of our own, whatever else is running, and with a key in place of OAuth.
    writeFileSync(join(folder, '.env'), 'PORT=0\n');
    const all = { ...host.env, ...localSettings(project), ...env, MCP_OAUTH_ISSUER: undefined };
    return await withTarget({ target }, { ...quiet, host: { ...host, env: all } }, start);
  });
}

/** The people who install it will supply these, so whoever packs it need not have them. */
function trialVariables(project: Project, { env }: Host): Record<string, string> {
  const local = localSettings(project);
  const needed = Object.entries(project.variables).filter(([, { required }]) => required);
  return Object.fromEntries(
    needed.map(([name, variable]) => [
      name,
      env[name] || local[name] || String(variable.default ?? 'stand-in'),
    ]),
  );
}
