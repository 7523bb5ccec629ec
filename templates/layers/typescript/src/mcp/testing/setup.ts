import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../root.mjs';

/** The tests talk to the built server, so it has to be current. */
export function setup(): void {
  const runner = join(ROOT, 'scripts/run.mjs');
  execFileSync(process.execPath, [runner, 'build'], { stdio: 'inherit' });
}
