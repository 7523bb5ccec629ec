import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { removeTree } from './files.ts';
import { readRecord } from './record.ts';
import { type Shelf, shelfOf } from './shelf.ts';
import { type DeploymentChange, deploymentFolder } from './store.ts';
import { atShelf, type BeforeSwap, stageKept, swap } from './swap.ts';

/** Takes our files out of a deployed folder. The user's stay. */
export async function removeDeployment(
  name: string,
  context: Context,
  { dryRun, beforeSwap }: { dryRun?: boolean; beforeSwap?: BeforeSwap } = {},
): Promise<DeploymentChange | undefined> {
  const shelf = shelfOf(deploymentFolder(context.host, name));
  const found = readRecord(shelf.live);
  if (!found || dryRun) return found && { name, folder: shelf.live, before: found.release };
  return atShelf(shelf, context, async () => {
    const record = readRecord(shelf.live);
    return record && swap(shelf, record, undefined, beforeSwap);
  });
}

/** Brings back what was there before `change`. A change that never took effect needs nothing. */
export async function revertDeployment(
  change: DeploymentChange,
  context: Context,
  { dryRun }: { dryRun?: boolean } = {},
): Promise<void> {
  const shelf = shelfOf(change.folder);
  if (dryRun) {
    if (!existsSync(shelf.swapNote)) needsReverting(shelf, change);
    return;
  }
  await atShelf(shelf, context, async () => {
    if (!needsReverting(shelf, change)) return;
    const previous = change.before ? stageKept(shelf, change.before) : undefined;
    await swap(shelf, readRecord(shelf.live), previous);
    for (const release of [change.before, change.after]) {
      if (release) removeTree(join(shelf.kept, release));
    }
  });
}

function needsReverting(shelf: Shelf, { before, after }: DeploymentChange): boolean {
  const current = readRecord(shelf.live)?.release;
  if (
    current === before ||
    (current === undefined && after !== undefined && !isKept(shelf, before))
  ) {
    return false;
  }
  if (current !== undefined && current !== after) {
    throw new CodedError('undo-conflict', `${shelf.live} has been deployed again since.`, {
      hint: 'Register the version that you want instead.',
    });
  }
  if (before === undefined || isKept(shelf, before)) return true;
  throw new CodedError('undo-conflict', `The earlier version of ${shelf.name} is no longer kept.`, {
    hint: 'Register the version that you want instead.',
  });
}

function isKept(shelf: Shelf, release: string | undefined): boolean {
  return release !== undefined && readRecord(join(shelf.kept, release)) !== undefined;
}
