import { mkdirSync, rmdirSync, statSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { CodedError, systemCode } from '../core/errors.ts';

// Claude Code's protocol: a lock is a folder, whose holder keeps its modification time fresh.
// proper-lockfile implements it, but importing that patches `process` and `fs` for the whole program.

/** Claude Code's own limit, so that each of us takes over only what the other would. */
const STALE_MS = 10_000;
const REFRESH_MS = 2000;
const TIMEOUT_MS = 60_000;
const LONGEST_PAUSE_MS = 100;

/** Releases each lock that this process holds. */
const held = new Set<() => void>();

/** Holds the folder `PATH.lock` while `work` runs. */
export async function withLock<T>(
  path: string,
  work: () => T | Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const release = await acquire(path, signal);
  try {
    return await work();
  } finally {
    release();
  }
}

async function acquire(path: string, signal?: AbortSignal): Promise<() => void> {
  // Copilot CLI leaves a plain file of that name behind for good, and it must stay.
  const isTaken = statSync(`${path}.lock`, { throwIfNoEntry: false })?.isFile();
  const folder = `${path}.lock${isTaken ? '.d' : ''}`;
  const deadline = Date.now() + TIMEOUT_MS;
  for (let pause = 4; Date.now() < deadline; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    signal?.throwIfAborted();
    mkdirSync(dirname(path), { recursive: true });
    if (isStale(folder)) removeStale(folder);
    if (create(folder)) return hold(folder);
    await new Promise((resume) => setTimeout(resume, pause * (0.5 + Math.random())));
  }
  throw new CodedError('locked', `Another program has kept ${path} locked for a minute.`, {
    hint: `Let it finish, or close it, then run the command again. The lock is ${folder}.`,
  });
}

/** Keeps the lock fresh until the returned function is called, or the process exits. */
function hold(folder: string): () => void {
  let modified = modifiedAt(folder);
  // Another time means that the lock was taken over, as after a sleep, and is no longer ours.
  const ifStillOurs = (action: () => void): void => {
    try {
      if (modifiedAt(folder) === modified) action();
    } catch {
      // The lock then goes stale, which is no reason to fail the work.
    }
  };
  const refresh = (): void => {
    utimesSync(folder, new Date(), new Date());
    modified = modifiedAt(folder);
  };
  const timer = setInterval(ifStillOurs, REFRESH_MS, refresh).unref();
  const release = (): void => {
    clearInterval(timer);
    held.delete(release);
    if (held.size === 0) process.off('exit', releaseAll);
    ifStillOurs(() => rmdirSync(folder));
  };
  if (held.size === 0) process.on('exit', releaseAll);
  held.add(release);
  return release;
}

function releaseAll(): void {
  for (const release of held) release();
}

/** Under a second lock, or one of two waiters could remove the lock that the other has just made. */
function removeStale(folder: string): void {
  const guard = `${folder}.takeover`;
  if (isStale(guard)) remove(guard);
  if (!create(guard)) return;
  try {
    if (isStale(folder)) remove(folder);
  } finally {
    remove(guard);
  }
}

function modifiedAt(folder: string): number | undefined {
  return statSync(folder, { throwIfNoEntry: false })?.mtimeMs;
}

function isStale(folder: string): boolean {
  return (modifiedAt(folder) ?? Infinity) < Date.now() - STALE_MS;
}

function create(folder: string): boolean {
  try {
    mkdirSync(folder);
    return true;
  } catch (error) {
    // ENOENT: another process has just removed the empty parent folder.
    if (systemCode(error) === 'EEXIST' || systemCode(error) === 'ENOENT') return false;
    throw error;
  }
}

function remove(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (systemCode(error) !== 'ENOENT') throw error;
  }
}
