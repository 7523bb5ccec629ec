import { existsSync, type FSWatcher, readdirSync, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../root.mjs';

/** An editor's save is several events in quick succession. */
const SETTLE_MS = 20;
/** It is the transport that keeps the process alive. */
const OPTIONS = { persistent: false };

/**
 * Runs `task` now and after every change to `paths`, never twice at once. They lie in the root.
 * `elsewhere` gives further files to watch, once a run has found them.
 */
export function watchPaths(
  paths: string[],
  task: () => Promise<void>,
  elsewhere: () => string[],
): Promise<void> {
  let others: FSWatcher[] = [];
  let watchers: FSWatcher[] = [];
  let queue = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;

  function changed(): void {
    clearTimeout(timer);
    timer = setTimeout(run, SETTLE_MS);
  }

  function run(): Promise<void> {
    // Folders come and go, so they are looked up each time.
    const previous = watchers;
    watchers = paths.flatMap((path) => watchTree(join(ROOT, path), changed));
    for (const watcher of previous) watcher.close();
    queue = queue.then(task).then(watchOthers);
    return queue;
  }

  function watchOthers(): void {
    const previous = others;
    const folders = new Set(elsewhere().map((file) => dirname(join(ROOT, file))));
    others = [...folders]
      .filter((folder) => existsSync(folder))
      .map((folder) => watch(folder, OPTIONS, changed).on('error', changed));
    for (const watcher of previous) watcher.close();
  }

  watch(ROOT, OPTIONS, (_, name) => paths.includes(name ?? '') && changed()).on('error', changed);
  return run();
}

/** On Linux, Node's own recursive mode loses track of a file that is saved by renaming. */
function watchTree(folder: string, changed: () => void): FSWatcher[] {
  try {
    const children = readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .flatMap((entry) => watchTree(join(folder, entry.name), changed));
    return [...children, watch(folder, OPTIONS, changed).on('error', changed)];
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return [];
    throw error;
  }
}
