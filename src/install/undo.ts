import { rmSync } from 'node:fs';
import { revertConfig } from '../config/file.ts';
import type { FileChange } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { type JournalRecord, journalFolder, lastRecord, type Step } from '../state/journal.ts';
import { withLock } from '../system/lock.ts';
import { diffOf, startRun } from './apply.ts';
import { type FileDiff, isChange, type Report } from './report.ts';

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
export async function undoLast(request: UndoRequest, context: Context): Promise<UndoReport> {
  const { skip, dryRun } = request;
  const requireLast = (): JournalRecord => {
    const last = lastRecord(context.host);
    if (last) return last;
    throw new CodedError('nothing-to-undo', 'There is nothing to undo.', {
      hint: 'Run mcp-install list to see what is registered.',
    });
  };
  const undo = async (): Promise<UndoReport> => {
    const { file, command, steps } = requireLast();
    const wanted = skip ? [] : steps.toReversed();
    const rehearsal = await revert(wanted, context, true).catch(withWayOut);
    if (dryRun) return { ...rehearsal, command };
    const report = await revert(wanted, context, false);
    rmSync(file, { force: true });
    return { ...report, command };
  };
  requireLast();
  return dryRun ? undo() : withLock(journalFolder(context.host), undo, context.signal);
}

async function revert(steps: Step[], context: Context, dryRun: boolean): Promise<Report> {
  const { report } = startRun('undo', context, true);
  const options = { dryRun, signal: context.signal };
  for (const step of steps) {
    if ('deployment' in step) {
      const { revertDeployment } = await import('../releases/manage.ts');
      await revertDeployment(step.deployment, context, { dryRun });
      const { name, folder, before } = step.deployment;
      report.deployments.unshift({ name, folder, action: before ? 'reverted' : 'removed' });
    } else {
      const change = await revertConfig('config' in step ? step.config : step.parked, options);
      if (change && dryRun && 'config' in step)
        report.changes.unshift(diffOfRevert(change, step.config));
      const action = change ? 'reverted' : 'unchanged';
      const results = step.results.filter(isChange).map(({ timeoutMs, ...rest }) => rest);
      report.results = [...results.map((one) => ({ ...one, action }) as const), ...report.results];
    }
  }
  return { ...report, dryRun };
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
