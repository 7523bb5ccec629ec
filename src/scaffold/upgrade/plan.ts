import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { isAbsolute, join, relative, sep } from 'node:path';
import { up } from 'empathic/walk';
import ourPackage from '../../../package.json' with { type: 'json' };
import type { JsonObject } from '../../config/types.ts';
import { CodedError } from '../../core/errors.ts';
import type { Host } from '../../core/host.ts';
import { hasFeature, MANIFEST_FILE, type Project } from '../../core/project.ts';
import { listOf } from '../../core/text.ts';
import { byPath, type GeneratedFile, textOf } from '../files.ts';
import { readerOf } from '../project-choices.ts';
import { type Assembly, assemblyFor } from './assembly.ts';
import { changesSince } from './behaviour.ts';
import { bundledPackages, firstRelease } from './first-release.ts';
import { forwarder, type OwnFiles, readOwnFiles, successorOf, usersOf } from './own-files.ts';
import { digestOf, type GenerationRecord, recordFile } from './record.ts';
import { sectionChanges } from './sections.ts';
import { settingsChange } from './settings.ts';
import { statusOf } from './status.ts';
import { type PresentFile, wholeFileChanges } from './whole-files.ts';

/** A file of ours that its owner has edited. */
export interface Edit extends PresentFile {
  /** Where --force keeps it. */
  copy: string;
  /** Of the file as we wrote it. Absent where the file is the owner's, in the way of a new one. */
  digest?: string;
  /** The file as we wrote it, where that is at hand. */
  original?: string;
  replacement?: string;
}

export interface UpgradePlan {
  behind: boolean;
  /** In the order to write them: the record comes last, so a killed upgrade can be run again. */
  files: GeneratedFile[];
  removed: PresentFile[];
  edits: Edit[];
  /** What the server will do differently. */
  changes: string[];
  notes: string[];
}

/** Merges three versions of each file: what we wrote, what we would write now, and what is there. */
export async function planUpgrade(project: Project, host: Host): Promise<UpgradePlan> {
  const { root } = project;
  const read = readerOf(project);
  const { generator, record, target, behind } = statusOf(project, host);
  const first =
    record || generator ? undefined : assemblyFor(project, target.record.choices, firstRelease());
  // With its record deleted, any difference from this release may be an edit.
  const base = record ?? first?.record ?? target.record;

  const whole = wholeFileChanges(base, target, read);
  const sections = await sectionChanges(base, target, read);
  const replaced = new Set([...whole.files, ...whole.removed].map(({ path }) => path));
  const own = readOwnFiles(root, (path) => replaced.has(path) || path in target.record.plumbing);
  const bundle =
    first && !hasFeature(project, 'python')
      ? bundledPackages(root, first.record.settings['package.json'] ?? {}, own)
      : [];
  const stamp = { generator: ourPackage.version, ...(bundle.length > 0 && { bundle }) };
  const settings = await settingsChanges(project, base, target, behind ? stamp : {});
  for (const { path, content } of settings.files) if (own.has(path)) own.set(path, textOf(content));
  const moved = forwarders(whole.removed, target, own);

  const written = [...whole.files, ...sections.files, ...settings.files, ...moved.files].sort(
    (a, b) => Number(a.path === MANIFEST_FILE) - Number(b.path === MANIFEST_FILE) || byPath(a, b),
  );
  const removed = whole.removed.filter(({ path }) => !moved.files.some((it) => it.path === path));
  const files = [...written, ...(behind ? [recordFile(target.record, read)] : [])];
  for (const { path } of [...files, ...removed]) assertInside(root, path);
  const textIn = (assembly: Assembly | undefined, path: string): string | undefined =>
    assembly?.contents.has(path) ? textOf(assembly.contents.get(path) ?? '') : undefined;
  const edits = whole.edited.map(({ path, before }) => {
    const digest = base.plumbing[path] ?? base.starters[path];
    const replacement = textIn(target, path);
    const original = [textIn(first, path), replacement].find((it) => it && digestOf(it) === digest);
    return { path, before, copy: freeName(root, path), digest, original, replacement };
  });
  const kept = [...whole.kept, ...sections.kept];
  return {
    behind,
    files,
    removed,
    edits,
    changes: [...changesSince(base.revision, project, own), ...contractChanges(root, whole.files)],
    notes: [
      ...(bundle.length > 0
        ? [
            `"bundle" in ${MANIFEST_FILE} now lists ${listOf(bundle)}, to keep them inside dist/index.js. A package that it does not list is shipped as installed.`,
          ]
        : []),
      ...kept.map((path) => `Kept ${path} as you have it, though ours has changed.`),
      ...settings.notes,
      ...moved.notes,
    ],
  };
}

type Changes = { files: GeneratedFile[]; notes: string[] };

export async function settingsChanges(
  project: Project,
  base: GenerationRecord,
  { record, contents }: Assembly,
  stamp: JsonObject,
): Promise<Changes> {
  const changes: Changes = { files: [], notes: [] };
  for (const [path, wanted] of Object.entries(record.settings)) {
    const [before, written] = [readerOf(project)(path), base.settings[path]];
    if (before) {
      const versions = { path, written: written ?? {}, wanted, before };
      const { files, notes } = await settingsChange(versions, path === MANIFEST_FILE ? stamp : {});
      changes.files.push(...files);
      changes.notes.push(...notes);
    } else if (!written) changes.files.push({ path, content: contents.get(path) ?? '' });
  }
  return changes;
}

/** Keeps the owner's imports working where a module of ours has moved. */
function forwarders(removed: PresentFile[], { record }: Assembly, own: OwnFiles): Changes {
  const changes: Changes = { files: [], notes: [] };
  const users = usersOf(
    removed.map(({ path }) => path),
    own,
  );
  for (const { path, before } of removed.filter(({ path }) => users.has(path))) {
    const successor = successorOf(path, Object.keys(record.plumbing));
    if (successor) changes.files.push({ ...forwarder(path, successor), before });
    const fate = successor ? `now forwards to ${successor}` : 'is gone';
    changes.notes.push(`${users.get(path)} uses ${path}, which ${fate}.`);
  }
  return changes;
}

/** An add-on's tool may come with a new description or schema, which its snapshot then shows. */
function contractChanges(root: string, files: GeneratedFile[]): string[] {
  return files
    .flatMap(({ path }) => /^src\/tools\/(\w+)\.ts$/.exec(path)?.[1] ?? [])
    .filter((tool) => existsSync(join(root, `test/contracts/${tool}.snap`)))
    .map(
      (tool) => `${tool} has changed. If its snapshot test fails, accept that with vitest run -u.`,
    );
}

function freeName(root: string, path: string, number = 1): string {
  const name = `${path}${number > 1 ? `.${number}` : ''}.orig`;
  const isTaken = lstatSync(join(root, name), { throwIfNoEntry: false });
  return isTaken ? freeName(root, path, number + 1) : name;
}

/** Plumbing that several projects share through a link is not this one's to replace. */
function assertInside(root: string, path: string): void {
  const existing = up(join(root, path)).find((it) => existsSync(it)) ?? root;
  const real = relative(realpathSync(root), realpathSync(existing));
  if (real.split(sep)[0] !== '..' && !isAbsolute(real)) return;
  throw new CodedError('outside-project', `${path} is behind a link that leaves the project.`, {
    hint: 'Nothing was written. Replace the link with a copy, then run the command again.',
  });
}
