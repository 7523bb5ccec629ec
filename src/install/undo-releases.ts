import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { entryPath } from '../agents/entries.ts';
import { CodedError } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import { pruneFolders } from '../releases/activate.ts';
import { changesFor } from '../releases/changes.ts';
import { setAsideFolder, storeOf } from '../releases/layout.ts';
import { prune } from '../releases/prune.ts';
import { liveRelease } from '../releases/record.ts';
import { needsRollBack, releaseBefore, rollBack } from '../releases/roll-back.ts';
import type { Release } from '../releases/types.ts';
import type { JournalStep } from '../state/types.ts';
import { moveFile } from '../system/files.ts';
import { type CodeUser, runs, usersOf } from './code-users.ts';
import { entryKey } from './plan.ts';
import type { DeploymentResult } from './report.ts';
import { type Session, settleSwap } from './session.ts';

interface RollBacks {
  deployments: DeploymentResult[];
  notes: string[];
  staying: Set<string>;
}

/** What undoing a command does to each deployed folder. Code that other entries run stays. */
export async function planRollBacks(steps: JournalStep[], session: Session): Promise<RollBacks> {
  const plan: RollBacks = { deployments: [], notes: [], staying: new Set() };
  const changes = steps.flatMap(({ deployment }) => deployment ?? []);
  for (const group of groupBy(changes, ({ folder }) => folder)) {
    const { name, folder } = group[0];
    await settleSwap(folder, session);
    const live = liveRelease(folder);
    const earlier = group.reduceRight<Release | undefined>(
      (current, change) => (needsRollBack(change, current) ? releaseBefore(change) : current),
      live,
    );
    const [where] =
      live && earlier !== live ? await strandedUsers(folder, live, earlier, steps, session) : [];
    if (where && earlier && !earlier.removed && !earlier.foundThere) {
      throw new CodedError('undo-conflict', `${where} runs the code that this would replace.`, {
        hint: 'Remove that entry first.',
      });
    }
    if (where) {
      plan.staying.add(folder);
      plan.notes.push(`The copy in ${folder} stays, for ${where}.`);
    } else {
      if (earlier && earlier !== live && earlier.sourceId === live?.sourceId)
        changesFor(folder, live, earlier);
      plan.deployments.push({ name, folder, action: group[0].before ? 'reverted' : 'removed' });
    }
  }
  return plan;
}

/** Entries that the command did not write, and that the earlier release would not serve. */
async function strandedUsers(
  folder: string,
  live: Release,
  earlier: Release | undefined,
  steps: JournalStep[],
  session: Session,
): Promise<string[]> {
  const isSameProject =
    earlier &&
    !earlier.removed &&
    (earlier.sourceId === live.sourceId ||
      (earlier.sourceFolderId && earlier.sourceFolderId === live.sourceFolderId));
  if (isSameProject && (earlier.entry === live.entry || earlier.files[live.entry])) return [];
  const reverted = new Set(
    steps.flatMap(({ config, state = [] }) => [
      ...(config?.entries.map(({ path }) => JSON.stringify([config.file.path, path])) ?? []),
      ...state
        .filter(({ part }) => part === 'parked' || part === 'launched')
        .map(({ key, name }) => `${key} ${name}`),
    ]),
  );
  const isReverted = ({ location, name }: CodeUser): boolean =>
    reverted.has(JSON.stringify([location.file.path, entryPath(location, name)])) ||
    reverted.has(entryKey({ location, name }));
  const { entries, unreadable } = await usersOf(folder, session);
  const needed = isSameProject ? join(folder, live.entry) : folder;
  const stranded = entries.filter((user) => !isReverted(user) && runs(user, needed, session.host));
  return [
    ...stranded.map(({ name, location }) => `${name} in ${location.file.path}`),
    ...unreadable.map(({ file }) => `an entry in ${file}`),
  ];
}

/** Returns what the user should know. */
export async function revertRelease({ deployment, moved }: JournalStep): Promise<string[]> {
  if (deployment) {
    const notes = await rollBack(deployment);
    prune(storeOf(deployment.folder));
    return notes;
  }
  if (!moved || !existsSync(moved.to)) return [];
  const { folder, to } = moved;
  const aside = existsSync(folder) && setAsideFolder(folder);
  if (aside) moveFile(folder, aside);
  moveFile(to, folder);
  pruneFolders(dirname(to), []);
  return aside ? [`The files of the project that took this name are now in ${aside}.`] : [];
}
