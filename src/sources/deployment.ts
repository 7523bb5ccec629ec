import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { projectKey } from '../agents/project-root.ts';
import type { Host } from '../core/host.ts';
import { folderId } from '../core/paths.ts';
import { digest } from '../releases/digest.ts';
import { isCode } from '../releases/file-kinds.ts';
import { deploymentFolder, serversFolder } from '../releases/layout.ts';
import { isReleaseOf, ownerOf, readRecord } from '../releases/record.ts';
import { type Deployment, newReleaseId } from '../releases/stage.ts';
import type { Recipe } from '../releases/types.ts';
import { namesIn } from '../system/files.ts';
import type { SourceRequest } from './types.ts';

export const BY_HAND = 'files that mcp-install did not put there';
const CODE_FOLDER = /^(src|dist|build|lib|node_modules|\.venv)$/;

/** Where a source is deployed. One name in two projects is two installations, in two folders. */
export function deploymentFor(
  name: string,
  found: Recipe,
  request: SourceRequest,
  host: Host,
): Deployment {
  const { scope, sourceId = found.sourceId, trial, installations } = request;
  const recipe = { ...found, sourceId };
  if (trial) return { folder: join(tmpdir(), `mcp-trial-${newReleaseId()}`, name), recipe };

  const project = scope === 'local' ? projectKey(host) : undefined;
  const usual = deploymentFolder(host, name);
  const holder = ownerOf(usual);
  // What the user has deployed for all projects is there for this one too.
  const isShared = holder && !holder.project && isReleaseOf(holder, recipe);
  const own = project && projectFolder(name, project, host);
  const fresh = project && holder && !isShared ? `${usual}-${digest(project).slice(0, 8)}` : usual;
  const folder = own || fresh;
  const owner = folder === usual ? holder : ownerOf(folder);
  const deployment = { folder, recipe, project: isShared && !own ? undefined : project };
  if (owner)
    return { ...deployment, replaces: isReleaseOf(owner, recipe) ? undefined : owner.source };

  // The folder or its record is gone, and entries that run it may hold credentials.
  const entries =
    installations?.named(name).flatMap((one) => Object.values(one.entries ?? {})) ?? [];
  const known = entries.find((it) => it.deployment === basename(folder) && it.sourceId)?.sourceId;
  if (known) return { ...deployment, replaces: known === sourceId ? undefined : known };
  const hasCode = namesIn(folder).some(
    (it) => isCode(it) || CODE_FOLDER.test(it) || it === recipe.entry,
  );
  return { ...deployment, replaces: hasCode ? BY_HAND : undefined };
}

/** The folder that a project has under a name, even if the project has been renamed since. */
export function projectFolder(name: string, project: string, host: Host): string | undefined {
  const id = folderId(project);
  return namesIn(serversFolder(host))
    .filter((it) => it.startsWith(name) && /^(-[\da-f]{8})?$/.test(it.slice(name.length)))
    .map((it) => deploymentFolder(host, it))
    .find((folder) => {
      const owner = readRecord(folder);
      return owner?.project === project || (id !== undefined && owner?.projectId === id);
    });
}
