import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Context } from '../core/host.ts';
import { removeTree } from './files.ts';

/** Gives `work` a place for downloads and checkouts, which is made on first use and goes afterwards. */
export async function withScratch<T>(
  context: Context,
  work: (context: Context) => Promise<T>,
  scratch = join(tmpdir(), `mcp-scratch-${crypto.randomUUID()}`),
): Promise<T> {
  try {
    return await work({ ...context, scratch });
  } finally {
    removeTree(scratch);
  }
}

/** A new, empty folder that only this user can read. */
export function scratchFolder({ scratch = tmpdir() }: Context): string {
  mkdirSync(scratch, { recursive: true, mode: 0o700 });
  return realpathSync(mkdtempSync(join(scratch, 'mcp-')));
}
