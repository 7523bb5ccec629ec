import * as fs from 'node:fs';
import { isAbsolute, join, relative, sep } from 'node:path';
import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { withTemporaryFolder } from '../system/files.ts';
import { checkOut } from '../system/remote-git.ts';
import { badTemplate, byPath, type GeneratedFile } from './files.ts';
import { type TemplateSource, withoutCredentials } from './template-source.ts';

const MOST_ENTRIES = 10_000;
const MOST_MB = 64;
/** What working in the template's folder leaves there. `.env` may hold its author's keys. */
const LEFT_OUT =
  /^(\.git|node_modules|\.venv|__pycache__|\.(mypy|pytest|ruff)_cache|\.DS_Store|\.env|\.env(\..+)?\.local)$/;

/** The files of a team's own template, as data. */
export async function readTeamTemplate(
  source: Exclude<TemplateSource, { kind: 'ours' }>,
  context: Context,
): Promise<GeneratedFile[]> {
  if (source.kind === 'folder') return readFolder(source.path);
  context.onProgress?.('Fetching the template');
  try {
    return await withTemporaryFolder(async (folder) => {
      await checkOut(source, folder, context);
      return readFolder(folder);
    });
  } catch (error) {
    if (!(error instanceof CodedError) || error.code !== 'git') throw error;
    const message = `Cannot fetch the template from ${source.url}:\n${error.message}`;
    throw new CodedError('template-unreachable', withoutCredentials(message), { hint: error.hint });
  }
}

function readFolder(folder: string): GeneratedFile[] {
  const root = fs.realpathSync(folder);
  const files: GeneratedFile[] = [];
  const folders = [''];
  let bytes = 0;
  for (const parent of folders) {
    for (const entry of fs.readdirSync(join(root, parent), { withFileTypes: true })) {
      const path = parent + entry.name;
      if (LEFT_OUT.test(entry.name)) continue;
      if (files.length + folders.length > MOST_ENTRIES) {
        throw badTemplate(`A template has at most ${MOST_ENTRIES} files and folders.`);
      }
      if (entry.isDirectory()) {
        folders.push(`${path}/`);
        continue;
      }
      const file = entry.isSymbolicLink() ? linkTarget(root, path) : join(root, path);
      const stats = fs.statSync(file);
      if (!stats.isFile()) throw badTemplate(`${path} in the template is not a regular file.`);
      bytes += stats.size;
      if (bytes > MOST_MB * 1e6) throw badTemplate(`A template holds at most ${MOST_MB} MB.`);
      const mode = stats.mode & 0o100 ? 0o777 : undefined;
      files.push({ path, content: fs.readFileSync(file), mode });
    }
  }
  if (files.length === 0) throw badTemplate('The template has no files.');
  return files.sort(byPath);
}

/** A link to another of the template's files, such as CLAUDE.md to AGENTS.md, becomes a copy. */
function linkTarget(root: string, path: string): string {
  const link = join(root, path);
  const target = fs.existsSync(link) ? relative(root, fs.realpathSync(link)) : '..';
  if (
    isAbsolute(target) ||
    target.split(sep).some((step) => step === '..' || LEFT_OUT.test(step))
  ) {
    throw badTemplate(`${path} is a link to something that is not part of the template.`);
  }
  return join(root, target);
}
