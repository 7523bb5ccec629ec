import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { lockSync } from 'proper-lockfile';
import { CodedError, systemCode } from '../core/errors.ts';

/** Claude Code's own limit, so that each of us takes over only what the other would. */
const STALE_MS = 10_000;
const PATIENCE_MS = 60_000;
const LONGEST_PAUSE_MS = 100;

/** Holds the folder `PATH.lock`, which is the lock that Claude Code takes, while `work` runs. */
export async function withLock<T>(
  path: string,
  work: () => T | Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const release = await acquire(path, signal);
  try {
    return await work();
  } finally {
    try {
      release();
    } catch {
      // A lock that was taken over is no longer ours to release.
    }
  }
}

async function acquire(path: string, signal?: AbortSignal): Promise<() => void> {
  const deadline = Date.now() + PATIENCE_MS;
  // Writers check that the file is still the one they read, so losing the lock loses nothing.
  const options = { realpath: false, stale: STALE_MS, onCompromised: (): void => {} };
  for (let pause = 4; Date.now() < deadline; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    signal?.throwIfAborted();
    fs.mkdirSync(dirname(path), { recursive: true });
    try {
      return lockSync(path, options);
    } catch (error) {
      // ENOENT: another run removed the lock, or its empty folder, as we looked.
      if (systemCode(error) !== 'ELOCKED' && systemCode(error) !== 'ENOENT') throw error;
    }
    await new Promise((resume) => setTimeout(resume, pause * (0.5 + Math.random())));
  }
  throw new CodedError('locked', `Another program has kept ${path} locked for a minute.`, {
    hint: `Let it finish, or close it, then run the command again. The lock is ${path}.lock.`,
  });
}
