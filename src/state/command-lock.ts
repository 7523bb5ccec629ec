import * as fs from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { CodedError, systemCode } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { isRunning } from '../system/atomic-write.ts';
import { firstMissingFolder, namesIn, removeEmptyFolders } from '../system/files.ts';
import { makePrivateFolder, stateFolder } from './folder.ts';

// Each command that wants the lock writes a file of its own, then looks for others. If there is
// one, it withdraws and tries again. So nobody ever takes a lock over: a dead holder's file is
// simply ignored, at once, and a killed command holds nothing up.

const REFRESH_MS = 2000;
/** For a holder whose process we cannot see, or whose id has gone to another. */
const STALE_MS = 60_000;
const LONGEST_PAUSE_MS = 200;
/** Shorter waits are not worth a message. */
const QUIET_MS = 250;

interface Holder {
  pid: number;
  machine: string;
  command: string;
}

export interface CommandLock {
  /** Throws if this command stood still for so long that another went ahead. */
  assertHeld(): void;
  release(): void;
}

/** Waits however long, as the other command may be building. */
export async function lockCommand(command: string, context: Context): Promise<CommandLock> {
  const folder = join(stateFolder(context.host), 'lock');
  const file = join(folder, `${process.pid}-${Math.random().toString(36).slice(2)}`);
  const createdFolder = firstMissingFolder(file);
  const text = JSON.stringify({ pid: process.pid, machine: hostname(), command } satisfies Holder);
  const started = Date.now();
  let announced: string | undefined;

  for (let pause = 4; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    context.signal?.throwIfAborted();
    // Looking first keeps a waiter from turning other waiters away.
    const other =
      otherHolder(folder, file) ?? (claim(folder, file, text) ? otherHolder(folder, file) : {});
    if (!other) return hold(file, createdFolder);
    fs.rmSync(file, { force: true });
    if (other.command && other.command !== announced && Date.now() - started > QUIET_MS) {
      announced = other.command;
      context.onProgress?.(`Waiting for mcp-install ${other.command} (process ${other.pid})`);
    }
    await new Promise((resume) => setTimeout(resume, pause * (0.5 + Math.random())));
  }
}

/** False if a command that was leaving has just removed the empty folder. */
function claim(folder: string, file: string, text: string): boolean {
  try {
    makePrivateFolder(folder);
    fs.writeFileSync(file, text);
    return true;
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return false;
    throw error;
  }
}

function otherHolder(folder: string, own: string): Partial<Holder> | undefined {
  try {
    for (const file of namesIn(folder).map((name) => join(folder, name))) {
      if (file === own) continue;
      const holder = holderIn(file);
      const isGone = holder.machine === hostname() && !isRunning(holder.pid);
      if (!isGone && Date.now() - fs.statSync(file).mtimeMs < STALE_MS) return holder;
      fs.rmSync(file, { force: true });
    }
    return undefined;
  } catch (error) {
    // It left as we looked, so look again.
    if (systemCode(error) === 'ENOENT') return {};
    throw error;
  }
}

function holderIn(file: string): Holder {
  const text = fs.readFileSync(file, 'utf8');
  // Until it is written, its name is all there is to go by.
  const unwritten = { pid: Number.parseInt(basename(file), 10), machine: hostname(), command: '' };
  return text.endsWith('}') ? JSON.parse(text) : unwritten;
}

function hold(file: string, createdFolder: string | undefined): CommandLock {
  const timer = setInterval(() => fs.utimes(file, new Date(), new Date(), () => {}), REFRESH_MS);
  timer.unref();
  return {
    assertHeld(): void {
      if (fs.existsSync(file)) return;
      throw new CodedError('locked', 'Another mcp-install went ahead while this one was paused.', {
        hint: 'Nothing was changed. Run the command again.',
      });
    },
    release(): void {
      clearInterval(timer);
      fs.rmSync(file, { force: true });
      removeEmptyFolders(file, createdFolder ?? dirname(file));
    },
  };
}
