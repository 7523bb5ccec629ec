import { join } from 'node:path';

/** Options that make a command die, or meet a full disk, at its Nth rename or journal write. */
export function dieAt(step: number, how: 'SIGKILL' | 'ENOSPC' = 'SIGKILL') {
  const preload = join(import.meta.dirname, 'die-at.cjs');
  return {
    env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}`, DIE_AT: `${step} ${how}` },
  };
}
