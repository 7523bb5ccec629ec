import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DocumentCache } from '../config/document.ts';
import { ignoreExpected } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { deploymentFolder, storeOf, storesFolder } from '../releases/layout.ts';
import { type CommandLock, lockCommand } from '../state/command-lock.ts';
import { stateFolder } from '../state/folder.ts';
import { Installations } from '../state/installations.ts';
import { recordsDue } from '../state/journal.ts';
import { namesIn } from '../system/files.ts';
import { withScratch } from '../system/scratch.ts';

/** What one command that writes works with. A dry run holds no lock. */
export interface Session {
  context: Context;
  host: Host;
  installations: Installations;
  documents: DocumentCache;
  lock?: CommandLock;
}

/** Runs a command as the only one, after finishing any swap that a killed one left. */
export async function withSession<T>(
  command: string,
  { dryRun }: { dryRun?: boolean },
  context: Context,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const { host } = context;
  const lock = dryRun ? undefined : await lockCommand(command, context);
  const newSecrets: string[] = [];
  try {
    for (const name of lock ? namesIn(storesFolder(host)) : []) {
      const folder = deploymentFolder(host, name);
      // A damaged swap stops only the commands that are about its server.
      await settleSwap(folder, { lock }).catch(ignoreExpected);
    }
    const due = lock ? recordsDue(host) : [];
    if (due.length > 0) await (await import('../state/expiry.ts')).expire(due, host);
    const installations = await Installations.read(host);
    const session = { host, installations, documents: new DocumentCache(), lock };
    // Not the shared temporary folder, where a build could find another user's node_modules.
    const folder = lock && join(stateFolder(host), 'scratch');
    return await withScratch(
      { ...context, newSecrets },
      (context) => work({ ...session, context }),
      folder,
    );
  } finally {
    if (newSecrets.length > 0)
      await (await import('../state/secret-keys.ts'))
        .removeUnused(newSecrets, host)
        .catch(() => {});
    lock?.release();
  }
}

/** Finishes the folder's killed swap, if there is one. A dry run only checks that it could. */
export async function settleSwap(folder: string, { lock }: Pick<Session, 'lock'>): Promise<void> {
  const store = storeOf(folder);
  if (!existsSync(store.swapFile)) return;
  const { finishKilledSwap, readSwap } = await import('../releases/moves.ts');
  if (lock) await finishKilledSwap(store);
  else readSwap(store);
}
