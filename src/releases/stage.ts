import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../core/host.ts';
import { folderId } from '../core/paths.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { yieldIfDue } from '../system/yield.ts';
import { type Collected, collect } from './collect.ts';
import { digestOfFile, fileRecord, linkRecord } from './digest.ts';
import { type Store, storeOf } from './layout.ts';
import { digestOfInputs, emptyListing } from './list-files.ts';
import { migrateFolder } from './migrate.ts';
import { placeOf, RECORD_FORMAT, readRecord } from './record.ts';
import { canForward, forwarder } from './start-files.ts';
import type { FileRecord, Recipe, Release } from './types.ts';

/** Up to here a seed's digest is kept, so that it can be replaced if a build turns out to make it. */
const LARGEST_KNOWN_SEED = 2 ** 20;

/** Where a source is to be deployed. */
export interface Deployment {
  folder: string;
  recipe: Recipe;
  /** The project whose installation the folder is. Absent for the user's. */
  project?: string;
  /** The source of a different project, whose code or files the folder holds now. */
  replaces?: string;
}

/** A release that is built and not yet live. */
export interface Staged {
  store: Store;
  /** A folder of its own in the store. `prune` clears it. */
  work: string;
  release: Release;
  /** What the folder holds of the same project. */
  before?: Release;
  /** The folder holds another project, so none of its files carry over. */
  isFresh: boolean;
  collected: Collected;
}

export function newReleaseId(): string {
  return randomBytes(6).toString('hex');
}

export function workFolder({ root }: Store): string {
  return join(root, `work-${newReleaseId()}`);
}

/** Builds a source, and describes the release that it makes. What is deployed is not touched. */
export async function stageRelease(deployment: Deployment, context: Context): Promise<Staged> {
  const { folder, recipe, project, replaces } = deployment;
  const { source, sourceId, runtime, entry } = recipe;
  const store = storeOf(folder);
  const work = workFolder(store);
  const owner = await migrateFolder(store);
  const isFresh = Boolean(replaces);
  const before = isFresh ? undefined : owner;
  const gather = recipe.package ? (await import('./packages/collect.ts')).collectPackage : collect;
  const collected = await gather(
    recipe,
    before,
    { store, scratch: join(work, 'scratch') },
    context,
  );
  const { version } = collected.package ?? recipe;
  const { contents, links, folders, built, assets, inputs, fingerprint } = collected;

  const isServing = before && !before.removed && canForward(before, recipe);
  const former = isServing ? new Set([...before.formerEntries, before.entry]) : [];
  const formerEntries = [...former].filter((path) => !contents.has(path));
  for (const [index, path] of formerEntries.entries()) {
    contents.set(path, join(work, `forwarder-${index}`));
    writeAtomically(join(work, `forwarder-${index}`), forwarder(recipe, path), { mode: 0o644 });
  }

  const files: [string, FileRecord][] = [...links].map(([path, it]) => [path, linkRecord(it)]);
  for (const [path, file] of contents) {
    await yieldIfDue(context.signal);
    files.push([path, collected.records?.[path] ?? fileRecord(file)]);
  }
  const release: Release = {
    ...{
      format: RECORD_FORMAT,
      release: newReleaseId(),
      source,
      sourceId,
      version,
      runtime,
      entry,
    },
    sourceFolderId: sourceId === source ? placeOf(source) : undefined,
    package: collected.package,
    project,
    projectId: project && folderId(project),
    files: Object.fromEntries(files),
    ...{ folders, formerEntries, built, assets, inputs, fingerprint },
    overridden: [],
    seeds: Object.fromEntries([...collected.seeds].flatMap(describeSeed)),
    inputsDigest: digestOfInputs(inputs),
  };
  return { store, work, release, before, isFresh, collected };
}

function describeSeed([unit, files]: [string, Map<string, string>]): [string, string][] {
  const small = [...files].filter(([, file]) => fs.statSync(file).size <= LARGEST_KNOWN_SEED);
  const digests = small.map(([path, file]): [string, string] => [path, digestOfFile(file) ?? '']);
  return [[unit, ''], ...digests];
}

/** The live release, so that it can be tried without building it again. */
export function liveAsStaged(folder: string): Staged {
  const store = storeOf(folder);
  const release = readRecord(folder) as Release;
  const collected = { ...emptyListing(), seeds: new Map(), built: [], inputs: release.inputs };
  return { store, work: workFolder(store), release, before: release, isFresh: false, collected };
}
