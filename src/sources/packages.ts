import { basename, dirname, join } from 'node:path';
import { usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { checkName, nameOfPackage } from '../core/names.ts';
import type { Value } from '../core/values.ts';
import { ENVIRONMENT_LINK } from '../releases/layout.ts';
import { findPackage, findRelease } from '../releases/packages/indexes.ts';
import { isExact, packageId } from '../releases/packages/names.ts';
import { START_FILES } from '../releases/packages/start-files.ts';
import { inEnvironment } from '../releases/python/paths.ts';
import { liveRelease } from '../releases/record.ts';
import type { Package, Recipe } from '../releases/types.ts';
import { deploymentFor } from './deployment.ts';
import { lastingNode } from './lasting-paths.ts';
import { checkPackage, pinnedCommand, runnerCommand } from './package-runners.ts';
import { commandSpec, serverAsItIs } from './server.ts';
import type { Source, SourceRequest } from './types.ts';

export interface WantedPackage
  extends Pick<Package, 'registry' | 'name' | 'version' | 'file' | 'index' | 'bin'> {
  /** The source's own arguments. */
  args?: Value[];
  env?: Record<string, Value>;
}

/** A package is installed. It is left to its runner in project scope, when linked, and for a trial. */
export async function packageSource(
  { args = [], env = {}, ...asked }: WantedPackage,
  request: SourceRequest,
  context: Context,
): Promise<Source> {
  const { host } = context;
  const { scope, link, trial, projectRoot } = request;
  // A project's own `.npmrc` may send a name to the company's registry.
  const project = scope !== 'user' && asked.registry === 'npm' ? projectRoot : undefined;
  const wanted = { ...checkPackage({ ...asked, bin: asked.bin ?? request.bin }), project };
  const name = checkName(request.name ?? nameOfPackage(packageId(wanted).replace(/^\w+:/, '')));
  const sourceOf = (words: string[], found: Package): Source => ({
    ...serverAsItIs(name, { ...commandSpec([...words, ...args]), env }, request, host),
    kind: 'package',
    package: found,
  });

  if (wanted.file && (link || scope === 'project')) {
    throw usageError(
      'usage',
      `${basename(wanted.file)} has to be installed before it can run.`,
      'Leave --link out, and use --scope user or local.',
    );
  }
  if (!wanted.file && (link || trial)) return sourceOf(runnerCommand(wanted, scope, host), wanted);
  if (scope === 'project') {
    const exact = await withExactVersion(wanted, context);
    return sourceOf(pinnedCommand(exact), exact);
  }

  const node = wanted.registry === 'npm' ? (request.node ?? lastingNode(host)) : undefined;
  const deployment = deploymentFor(name, recipeFor(wanted), request, host);
  const { folder, replaces } = deployment;
  const installed = replaces ? undefined : liveRelease(folder)?.package;
  const chosen = wanted.version ? await withExactVersion(wanted, context) : wanted;
  const found = { ...keeping(installed, chosen), node, afresh: request.force };
  const recipe = { ...recipeFor(found), sourceId: deployment.recipe.sourceId };
  const interpreter = node ?? inEnvironment(join(folder, ENVIRONMENT_LINK), 'python');
  const source = sourceOf([interpreter, join(folder, recipe.entry)], found);
  const isKept = found.version && !wanted.version;
  const kept = `${name} stays at ${found.version}. mcp-install update ${name} looks for a newer version.`;
  return { ...source, deployment: { ...deployment, recipe }, notes: isKept ? [kept] : [] };
}

async function withExactVersion(wanted: Package, context: Context): Promise<Package> {
  if (isExact(wanted)) return wanted;
  context.onProgress?.(`Looking up ${wanted.name}`);
  return { ...wanted, version: (await findPackage(wanted, context)).version };
}

/** Registering it again changes only what is asked for. */
function keeping(installed: Package | undefined, wanted: Package): Package {
  if (!installed) return wanted;
  const bin = wanted.bin ?? installed.bin;
  if ((wanted.file || installed.file) && !wanted.version) return { ...wanted, bin };
  const name = wanted.name.includes('[') ? wanted.name : installed.name;
  const version = wanted.version ?? installed.version;
  const asOf = version === installed.version ? installed.asOf : undefined;
  return { ...wanted, name, bin, version, asOf };
}

function recipeFor(found: Package): Recipe {
  const { registry, version, file } = found;
  return {
    source: file ?? packageId(found),
    sourceId: packageId(found) + (found.index ? ` from ${found.index}` : ''),
    version,
    runtime: registry === 'npm' ? 'node' : 'python',
    entry: START_FILES[registry],
    inputs: file ? { root: dirname(file), paths: [basename(file)] } : { root: '', paths: [] },
    package: found,
  };
}

/** The same source, with another version or other dependencies of its package. */
export function atVersion(source: Source, change: Partial<Package>): Source {
  const { deployment, spec, ownArgs } = source;
  const found = { ...(source.package as Package), ...change };
  if (deployment) {
    const recipe = { ...deployment.recipe, version: found.version, package: found };
    return { ...source, package: found, deployment: { ...deployment, recipe } };
  }
  if (spec.transport !== 'stdio') return source;
  const [[, ...before], [, ...after]] = [
    pinnedCommand(source.package as Package),
    pinnedCommand(found),
  ];
  const args = [...after, ...spec.args.slice(before.length)];
  return {
    ...source,
    package: found,
    spec: { ...spec, args },
    ownArgs: ownArgs + after.length - before.length,
  };
}

/** What is published within a day counts as part of the release: a monorepo's packages come one by one. */
const RELEASE_DAY_MS = 24 * 3_600_000;

/**
 * The same source with the dependencies of the package's release date, which are what its authors
 * tested. Nothing where that would make no difference, or the date is unknown.
 */
export async function asOfItsRelease(
  source: Source,
  context: Context,
): Promise<Source | undefined> {
  const { package: wanted, deployment, spec } = source;
  // An archive has a version only if it is the published one.
  const isPublished = wanted && (!wanted.file || wanted.version);
  if (!isPublished || wanted.asOf || spec.transport !== 'stdio') return undefined;
  const pinned = pinnedCommand(wanted);
  if (!deployment && !pinned.every((word, at) => word === [spec.command, ...spec.args][at]))
    return undefined;
  const { version, publishedAt } = await findRelease(wanted, context);
  if (!publishedAt || publishedAt + RELEASE_DAY_MS > Date.now()) return undefined;

  const asOf = new Date(publishedAt + RELEASE_DAY_MS).toISOString().replace(/\.\d+Z/, 'Z');
  const dated = { ...wanted, version, asOf };
  const day = new Date(publishedAt).toISOString().slice(0, 10);
  const note = `${wanted.name} ${version} fails with today's newest dependencies, so it has those of ${day}, when it was released. They lack any security fix made since.`;
  return { ...atVersion(source, dated), notes: [...source.notes, note] };
}
