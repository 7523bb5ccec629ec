import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { withLock } from '../../src/system/lock.ts';
import { createSandbox, ROOT } from './sandbox.ts';

/** The commit of 0.1.0. What it stored must open whole. */
const RELEASED = '36e96eb';

/** Builds that release from git history, once. Nothing in a clone that lacks the history. */
export async function releasedDist(): Promise<string | undefined> {
  const known = await execa('git', ['cat-file', '-e', RELEASED], { cwd: ROOT, reject: false });
  if (known.failed) return undefined;
  const folder = join(tmpdir(), `create-mcp-server-${RELEASED}`);
  const finished = join(folder, '.finished');
  while (!fs.existsSync(finished)) {
    await withLock(folder, () => fs.existsSync(finished) || build(folder, finished)).catch(
      (error) => {
        if (error.code !== 'locked') throw error;
      },
    );
  }
  return join(folder, 'dist');
}

async function build(folder: string, finished: string) {
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder);
  await execa('git', ['archive', RELEASED], { cwd: ROOT }).pipe('tar', ['-x', '-C', folder]);
  const sandbox = createSandbox({ installs: true });
  const { failed, stderr } = await sandbox.run('npm', ['ci', '--no-audit'], { cwd: folder });
  sandbox.remove();
  if (failed) throw new Error(`Could not build ${RELEASED}:\n${stderr}`);
  fs.writeFileSync(finished, '');
}
