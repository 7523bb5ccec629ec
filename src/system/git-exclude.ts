import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { ignoreExpected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { pathWithin } from '../core/paths.ts';
import { writeAtomically } from './atomic-write.ts';
import { firstMissingFolder } from './files.ts';
import { runGit } from './git.ts';

/** A rule in a repository's `info/exclude`, which no clone or commit carries. */
export interface Exclusion {
  excludeFile: string;
  /** The file that it hides. */
  file: string;
  pattern: string;
}

export interface GitStanding {
  /** `wanted`: a rule that begins with `!` keeps it from being ignored. */
  state: 'tracked' | 'ignored' | 'wanted' | 'untracked';
  exclusion: Exclusion;
}

/** What git makes of a file in a checkout. The file need not exist. */
export async function gitStanding(file: string, context: Context): Promise<GitStanding> {
  // The nearest folder, as a submodule may lie between the project and the file.
  const cwd = dirname(firstMissingFolder(file) ?? file);
  const path = pathWithin(cwd, file) as string;
  const [places, tracked, rule] = await Promise.all([
    runGit(['rev-parse', '--git-path', 'info/exclude', '--show-prefix'], cwd, context),
    runGit(['ls-files', '--', `:(literal,icase)${path}`], cwd, context),
    // It fails where no rule matches.
    runGit(['check-ignore', '--verbose', '--no-index', '--', path], cwd, context).catch(
      ignoreExpected,
    ),
  ]);
  const [excludeFile = '', ...prefix] = places.split('\n');
  const pattern = `/${prefix.join('\n')}${path}`
    .replace(/[\\*?[]/g, '\\$&')
    .replace(/[\r\n]/g, '?');
  const ruled = rule && (/^.*?:\d+:!/.test(rule) ? 'wanted' : 'ignored');
  return {
    state: tracked ? 'tracked' : ruled || 'untracked',
    exclusion: { excludeFile: resolve(cwd, excludeFile), file, pattern },
  };
}

/** Worktrees share one exclude file, so each rule says whose it is, and goes without the others. */
function linesOf({ file, pattern }: Exclusion): string {
  return `# mcp-install: ${JSON.stringify(file)} is yours alone\n${pattern}\n`;
}

/** As bytes, since the user's own rules may be in any encoding. */
function contentOf({ excludeFile }: Exclusion): Buffer {
  return existsSync(excludeFile) ? readFileSync(excludeFile) : Buffer.alloc(0);
}

export function isExcluded(exclusion: Exclusion): boolean {
  return contentOf(exclusion).includes(linesOf(exclusion));
}

export function addExclusion(exclusion: Exclusion): void {
  const old = contentOf(exclusion);
  const gap = old.length === 0 || old.at(-1) === 0x0a ? '' : '\n';
  const mode = old.length > 0 ? undefined : 0o644;
  writeAtomically(exclusion.excludeFile, [old, Buffer.from(gap + linesOf(exclusion))], { mode });
}

export function removeExclusion(exclusion: Exclusion): void {
  const [old, lines] = [contentOf(exclusion), Buffer.from(linesOf(exclusion))];
  const at = old.indexOf(lines);
  if (at < 0) return;
  writeAtomically(exclusion.excludeFile, [old.subarray(0, at), old.subarray(at + lines.length)]);
}
