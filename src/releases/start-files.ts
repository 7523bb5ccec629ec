import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../core/printable.ts';
import { lstatOf } from '../system/files.ts';
import { ENVIRONMENT_LINK, type Store } from './layout.ts';
import { finishInPython } from './python/start-hook.ts';
import type { Recipe, Release } from './types.ts';

// Small programs that stand where a start file was. Node reads each as CommonJS or as a module.

const GUARD_MARK = 'mcp-install is upgrading this server';
const LARGEST_GUARD = 8192;
const CUT_SHORT = 'An upgrade of this server was cut short. Register it again.';

/** Whether a release of `recipe` can leave a forwarder at the start file of `before`. */
export function canForward(before: Release, { runtime, entry }: Recipe): boolean {
  const areScripts = before.entry in before.files && !entry.startsWith(ENVIRONMENT_LINK);
  return before.runtime === runtime && runtime !== 'native' && areScripts;
}

/** Starts the present start file in place of a former one. */
export function forwarder({ runtime, entry }: Recipe, formerEntry: string): string {
  const up = formerEntry.split('/').map(() => '..');
  const way = JSON.stringify([...up, entry].join('/'));
  return runtime === 'node'
    ? `process.argv[1] = \`\${process.argv[1]}/\${${way}}\`;
import('node:path').then((path) => (process.argv[1] = path.resolve(process.argv[1])))
  .then(() => import('node:module')).then((module) => module.default.runMain());\n`
    : `import os, runpy, sys

sys.argv[0] = os.path.abspath(os.path.join(__file__, ${way}))
sys.path[0] = os.path.dirname(sys.argv[0])
runpy.run_path(sys.argv[0], run_name="__main__")\n`;
}

/**
 * Takes the start file's place during a swap: it finishes the swap, then starts the server afresh.
 * `finish` is the command that does the first. A Python environment has its start hook instead.
 */
export function guardFor(before: Release, store: Store, finish: string[]): string | undefined {
  const { runtime, entry, files } = before;
  if (ENVIRONMENT_LINK in files || !(entry in files)) return undefined;
  const file = join(store.live, entry);
  if (entry.endsWith('.py')) {
    return `# ${GUARD_MARK}\n${finishInPython(store.swapFile, 'sys.executable')}`;
  }
  if (runtime === 'node') {
    return `#!/usr/bin/env node
// ${GUARD_MARK}
Promise.all([import('node:child_process'), import('node:fs')]).then(([{ spawn, spawnSync }, fs]) => {
  spawnSync(process.execPath, ${JSON.stringify(finish.slice(1))}, { stdio: 'ignore' });
  if (fs.readFileSync(${JSON.stringify(file)}, 'latin1').includes('// ${GUARD_MARK}\\n')) {
    console.error('${CUT_SHORT}');
    process.exit(1);
  }
  const server = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => server.kill(signal));
  server.on('exit', (code) => process.exit(code ?? 1));
});\n`;
  }
  // On Windows only a program can stand in for a program.
  if (process.platform === 'win32') return undefined;
  return `#!/bin/sh
# ${GUARD_MARK}
ELECTRON_RUN_AS_NODE=1 ${finish.map(shellWord).join(' ')} </dev/null >/dev/null 2>&1
[ "$MCP_SWAP_RETRIED" != "$0" ] || { echo '${CUT_SHORT}' >&2; exit 1; }
MCP_SWAP_RETRIED="$0" exec "$0" "$@"\n`;
}

/** A guard is left only where someone deleted the swap file, and is no edit of theirs. */
export function isGuard(file: string): boolean {
  const stats = lstatOf(file);
  if (!stats?.isFile() || stats.size > LARGEST_GUARD) return false;
  return readFileSync(file, 'latin1').includes(` ${GUARD_MARK}\n`);
}
