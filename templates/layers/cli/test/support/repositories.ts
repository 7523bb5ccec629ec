import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { vi } from 'vitest';
import type { Captured } from '../../src/commands/capture.ts';
import { runCommand } from '../../src/commands/run.ts';
import type { Settings } from '../../src/commands/settings.ts';

export interface Repository {
  folder: string;
  /** Plain git. Returns what it printed. */
  git(...args: string[]): string;
  write(path: string, content: string | Buffer): void;
  commit(files: Record<string, string>): void;
  /** Git as run_command runs it. */
  inspect(line: string): Promise<Captured>;
}

/** Keeps the user's own configuration, and a commit hook's variables, out of the tests. */
export function useHome(home: string): void {
  for (const name of Object.keys(process.env))
    if (/^(GIT_|npm_config_)/i.test(name)) vi.stubEnv(name, undefined);
  for (const name of ['HOME', 'USERPROFILE', 'XDG_CONFIG_HOME']) vi.stubEnv(name, home);
  writeFileSync(join(home, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
}

export function inspectIn(cwd: string, line: string): Promise<Captured> {
  const [cli = '', ...args] = line.split(' ');
  const settings: Settings = {
    where: 'config.json',
    programs: new Map([[cli, 'inspect']]),
    timeoutMs: 60_000,
    usageLog: join(String(process.env.HOME), 'usage.jsonl'),
  };
  return runCommand(settings, { cli, args, cwd }, new AbortController().signal);
}

export function repositoryAt(folder: string): Repository {
  const git = (...args: string[]): string =>
    execFileSync('git', args, { cwd: folder, stdio: 'pipe', encoding: 'utf8' });
  const write = (path: string, content: string | Buffer): void => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  };
  mkdirSync(folder, { recursive: true });
  if (!existsSync(join(folder, '.git'))) git('init');
  return {
    folder,
    git,
    write,
    commit(files: Record<string, string>): void {
      for (const [path, content] of Object.entries(files)) write(path, content);
      git('add', '.');
      git('commit', '-m', 'Change');
    },
    inspect: (line: string): Promise<Captured> => inspectIn(folder, `git ${line}`),
  };
}
