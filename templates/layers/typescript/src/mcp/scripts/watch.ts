import { type FSWatcher, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../root.mjs';

/** An editor's save is several events in quick succession. */
const SETTLE_MS = 20;

/** Runs `task` now and after every change in `folders`, never twice at once. */
export function watchFolders(folders: string[], task: () => Promise<void>): Promise<void> {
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
    watchers = folders.flatMap((folder) => watchTree(join(ROOT, folder), changed));
    for (const watcher of previous) watcher.close();
    queue = queue.then(task);
    return queue;
  }

  return run();
}

/** On Linux, Node's own recursive mode loses track of a file that is saved by renaming. */
function watchTree(folder: string, changed: () => void): FSWatcher[] {
  try {
    const children = readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .flatMap((entry) => watchTree(join(folder, entry.name), changed));
    return [...children, watch(folder, changed).on('error', changed)];
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw error;
  }
}
