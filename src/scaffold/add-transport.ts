import { CodedError, usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { hasFeature, type Project, TRANSPORTS, type Transport } from '../core/project.ts';
import { listOf } from '../core/text.ts';
import { envFileWithKey } from './api-key.ts';
import type { Extension } from './extend.ts';
import { byPath, textOf } from './files.ts';
import { readerOf } from './project-choices.ts';
import { assemblyFor } from './upgrade/assembly.ts';
import { settingsChanges } from './upgrade/plan.ts';
import { recordFile } from './upgrade/record.ts';
import { sectionChanges } from './upgrade/sections.ts';
import { requireCurrent } from './upgrade/status.ts';
import { wholeFileChanges } from './upgrade/whole-files.ts';

const NOTES: Record<Transport, string> = {
  http: 'Serve it over HTTP with: node dist/index.js --http. Its key is in .env.',
  stdio:
    'node dist/index.js now serves on stdio, and mcp-install registers it that way. ' +
    'Wherever you start it for HTTP by a command of your own, add --http.',
};

/** Changes existing files too, so it merges as an upgrade does: to the same project with both. */
export async function planTransport(
  project: Project,
  transport: Transport,
  host: Host,
): Promise<Extension> {
  if (hasFeature(project, 'python')) {
    const hint = "The project's README says how to start each.";
    throw usageError('usage', 'A Python project already serves both stdio and HTTP.', hint);
  }
  if (hasFeature(project, transport)) {
    return { files: [], notes: [`This project already serves ${transport}.`] };
  }
  const read = readerOf(project);
  const base = requireCurrent(project, host);
  const target = assemblyFor({ ...project, transports: [...TRANSPORTS] }, base.choices);
  const whole = wholeFileChanges(base, target, read);
  // Plumbing that is the same with both transports stays as it is, edited or not.
  const changes = ({ path }: { path: string }): boolean =>
    !(path in base.plumbing) || base.plumbing[path] !== target.record.plumbing[path];
  const edited = whole.edited.filter(changes).map(({ path }) => path);
  if (edited.length > 0) {
    const message = `Adding ${transport} would overwrite your own text in ${listOf(edited)}.`;
    throw new CodedError('file-exists', message, {
      hint: 'Nothing was written. Move that out of the way, then run the command again.',
    });
  }

  const sections = await sectionChanges(base, target, read);
  const settings = await settingsChanges(project, base, target, {});
  const files = [...whole.files.filter(changes), ...sections.files, ...settings.files];
  const textAfter = (path: string): string =>
    textOf(files.find((file) => file.path === path)?.content ?? read(path) ?? '');
  const key = transport === 'http' ? envFileWithKey(textAfter, read('.env')) : [];
  const kept = [...whole.kept, ...sections.kept].map(
    (path) => `Kept ${path} as you have it, though ours differs with both transports.`,
  );
  return {
    files: [...[...files, ...key].sort(byPath), recordFile(target.record, read)],
    notes: [NOTES[transport], ...kept, ...settings.notes],
  };
}
