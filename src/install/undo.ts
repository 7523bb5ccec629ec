import { revertConfig } from '../config/file.ts';
import { sameJson } from '../config/tree.ts';
import type { FileChange, Json } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import type { Result } from '../core/result.ts';
import { isNeededFirst } from '../state/installations.ts';
import { type JournalRecord, lastRecord, shortenRecord } from '../state/journal.ts';
import type { JournalStep, StateChange } from '../state/types.ts';
import { type FileDiff, isChange, type Report } from './report.ts';
import { type Session, withSession } from './session.ts';
import { diffOf, inverse } from './write-steps.ts';

export interface UndoRequest {
  /** Forgets the last command without reverting it, to get past a conflict. */
  skip?: boolean;
  dryRun?: boolean;
}

export interface UndoReport extends Report {
  /** The command that was taken back, such as `register shop`. */
  command: string;
}

/** Reverts the last command entry by entry. If any entry has changed since, it reverts none. */
export function undoLast(request: UndoRequest, context: Context): Promise<UndoReport> {
  const { skip, dryRun = false } = request;
  return withSession('undo', request, context, async (session) => {
    const record = await lastRecord(context.host, { unread: skip });
    if (!record) {
      throw new CodedError('nothing-to-undo', 'There is nothing to undo.', {
        hint: 'Run mcp-install list to see what is registered.',
      });
    }
    const steps = skip
      ? []
      : await Promise.all(record.steps.map((step) => restored(step, session)));
    const plan = await planUndo(steps, session).catch(withWayOut);
    const { command } = record;
    const { staying, ...report } = plan;
    if (dryRun) return { ...report, command };

    const notes = await revert({ ...record, steps }, staying, session);
    return { ...report, dryRun, command, changes: [], notes: [...report.notes, ...notes] };
  });
}

async function restored(step: JournalStep, { installations, host }: Session): Promise<JournalStep> {
  const live = step.expired
    ? await (await import('../state/expiry.ts')).withLiveCredentials(step, installations)
    : step;
  if (!step.hasMarks) return live;
  return (await import('../state/moved-secrets.ts')).withoutMarks(live, host);
}

interface UndoPlan extends Report {
  /** Deployed folders that are left as they are, as other entries now run them. */
  staying: Set<string>;
}

async function planUndo(steps: JournalStep[], session: Session): Promise<UndoPlan> {
  const [results, changes]: [Result[], FileDiff[]] = [[], []];
  // Only the last change to an entry can be checked against its file.
  const seen = new Set<string>();
  const isLast = (key: string): boolean => !seen.has(key) && Boolean(seen.add(key));
  for (const { config, state = [], results: own = [] } of steps.toReversed()) {
    const entries = config?.entries.filter(({ path }) =>
      isLast(JSON.stringify([config.file.path, path])),
    );
    const change =
      config && entries && (await revertConfig({ ...config, entries }, { dryRun: true }));
    if (change?.createdFolder) throw folderGone(change.createdFolder);
    if (change) changes.unshift(diffOfRevert(change, config));
    const parked = state.filter(
      ({ part, key, name }) => part === 'parked' && isLast(`${key} ${name}`),
    );
    const isUnparking = parked.filter((it) => needsRevert(it, session)).length > 0;
    const isRelaunching = state.some(({ part }) => part === 'launched');
    const action = change || isUnparking || isRelaunching ? 'reverted' : 'unchanged';
    results.unshift(
      ...own.filter(isChange).map(({ timeoutMs, ...rest }): Result => ({ ...rest, action })),
    );
  }
  const releases = steps.some(({ deployment }) => deployment)
    ? await (await import('./undo-releases.ts')).planRollBacks(steps, session)
    : { deployments: [], notes: [], staying: new Set<string>() };
  const expired = [...new Set(steps.flatMap((step) => step.expired ?? []))].map(
    (variable) =>
      `A credential is no longer kept, so the entry refers to ${variable} in its place. Set that variable, or register the server again.`,
  );
  return { dryRun: true, results, changes, ...releases, notes: [...releases.notes, ...expired] };
}

function folderGone(folder: string): CodedError {
  return new CodedError('undo-conflict', `${folder} is no longer there.`, {
    hint: 'If it was renamed, rename it back first.',
  });
}

function needsRevert(change: StateChange, { installations }: Session): boolean {
  const current = installations.valueAt(change) as Json;
  if (sameJson(current, change.before as Json)) return false;
  if (sameJson(current, change.value as Json)) return true;
  throw new CodedError(
    'undo-conflict',
    `The disabled entry ${change.name} has been changed since.`,
    {
      hint: 'Undoing would lose that change.',
    },
  );
}

async function revert(
  record: JournalRecord,
  staying: Set<string>,
  session: Session,
): Promise<string[]> {
  const { installations, context } = session;
  const notes: string[] = [];
  try {
    for (const [index, step] of [...record.steps.entries()].reverse()) {
      const { config, state = [], deployment, moved, exclusion } = step;
      // Trust is not taken back: the user did approve that entry.
      const edits = state
        .filter(({ part }) => part !== 'trusted')
        .map(inverse)
        .reverse();
      // An entry is parked again before it leaves its file.
      installations.apply(edits.filter(isNeededFirst));
      if (config && (state.some(isNeededFirst) || edits.some(isNeededFirst))) installations.save();
      if (config) await revertConfig(config, { signal: context.signal });
      installations.apply(edits);
      if (exclusion) (await import('../system/git-exclude.ts')).removeExclusion(exclusion);

      const folder = (deployment ?? moved)?.folder;
      if (!folder || staying.has(folder)) continue;
      installations.save();
      shortenRecord(record, index + 1);
      notes.push(...(await (await import('./undo-releases.ts')).revertRelease(step)));
    }
  } finally {
    installations.save();
  }
  shortenRecord(record, 0);
  return notes;
}

function withWayOut(error: unknown): never {
  if (!(error instanceof CodedError) || error.code !== 'undo-conflict') throw error;
  const hint = `Nothing was undone. ${error.hint} mcp-install undo --skip passes over this command.`;
  throw new CodedError(error.code, error.message, { hint, cause: error });
}

/** Leaves out the emptied maps that go with the entries, as the diff of the write did. */
function diffOfRevert(revert: FileChange, { createdPaths }: FileChange): FileDiff {
  const containers = new Set(createdPaths.map((path) => JSON.stringify(path)));
  const entries = revert.entries.filter(({ path }) => !containers.has(JSON.stringify(path)));
  return diffOf({ ...revert, entries });
}
