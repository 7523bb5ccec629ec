import { mkdirSync, symlinkSync } from 'node:fs';
import { currentHost } from '../../src/core/host.ts';
import { findProgram } from '../../src/system/programs.ts';
import { machine } from './support.ts';

/** A machine with git and Node. Given files, its working folder is a checkout that has them. */
export async function checkout(files?: Record<string, string>) {
  const m = machine();
  m.host.env.PATH = m.at('~/bin');
  mkdirSync(m.at('~/bin'));
  symlinkSync(findProgram('git', currentHost())!, m.at('~/bin/git'));
  symlinkSync(process.execPath, m.at('~/bin/node'));
  m.write('~/.gitconfig', '[user]\nname = test\nemail = test@example.com\n');
  async function git(...args: string[]) {
    const { failed, stdout, stderr } = await m.run('git', args);
    if (failed) throw new Error(stderr);
    return stdout;
  }
  /** As a pull would leave it. */
  async function commit(changed: Record<string, string>) {
    for (const [file, text] of Object.entries(changed)) m.write(file, text);
    await git('add', '--force', '--', ...Object.keys(changed).map((file) => `:(literal)${file}`));
    await git('commit', '--message', 'Change');
  }
  if (files) await git('init').then(() => commit(files));
  return { ...m, git, commit };
}
