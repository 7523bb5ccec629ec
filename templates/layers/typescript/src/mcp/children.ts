// A program that inherits stdout would write into the protocol, and one that inherits stdin would
// swallow requests. Node cannot move a descriptor, so this changes what programs are started with.

import type { StdioOptions } from 'node:child_process';

type Options = { stdio?: StdioOptions };
type Start = (this: unknown, ...args: unknown[]) => unknown;

let guarded = false;

/**
 * While the protocol is on stdio, a child gets stderr where it asks for our stdout, and nothing for
 * our stdin. Call this before a package can take its own reference to `spawnSync`.
 */
export function guardChildren(): void {
  if (guarded) return;
  guarded = true;
  const children = process.getBuiltinModule('node:child_process');
  // Every asynchronous start, `fork` included, goes through this method.
  wrap(children.ChildProcess.prototype, 'spawn');
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) wrap(children, name);
  process.getBuiltinModule('node:module').syncBuiltinESMExports();
}

/** Loading the module slows every start, so a project that has not imported it waits for a call. */
export function guardChildrenIfImported(): void {
  const { moduleLoadList } = process as { moduleLoadList?: string[] };
  if (moduleLoadList?.includes('NativeModule child_process') !== false) guardChildren();
}

function wrap(owner: object, name: string): void {
  const methods = owner as Record<string, Start>;
  const start = methods[name] as Start;
  methods[name] = function (...args) {
    // The stdio transport makes these two the same. Over HTTP, nothing needs guarding.
    const isOnStdio = Object.is(process.stdout, process.stderr);
    return start.apply(this, isOnStdio ? args.map(redirect) : args);
  };
}

function redirect(argument: unknown): unknown {
  const stdio = (argument as Options | undefined)?.stdio;
  const streams = stdio === 'inherit' ? [0, 1, 2] : stdio;
  if (!Array.isArray(streams)) return argument;
  const redirected = streams.map((stream, index) => {
    const descriptor = stream === 'inherit' ? index : ((stream as { fd?: number })?.fd ?? stream);
    if (descriptor === 0) return 'ignore';
    return descriptor === 1 ? 2 : stream;
  });
  return { ...(argument as Options), stdio: redirected };
}
