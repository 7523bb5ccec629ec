import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../root.mjs';
import { temporaryData } from './launch.ts';

/** The tests talk to the built server, so it has to be current. */
export function setup(): () => void {
  const runner = join(ROOT, 'scripts/run.mjs');
  execFileSync(process.execPath, [runner, 'build'], { stdio: 'inherit' });
  // For tests that import the source. Each server that a test starts gets a folder of its own.
  const { MCP_DATA_DIR, remove } = temporaryData();
  process.env.MCP_DATA_DIR = MCP_DATA_DIR;
  return remove;
}
