import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { projectKey } from '../agents/project-root.ts';
import type { Host } from '../core/host.ts';
import { digest } from '../releases/digest.ts';
import { deploymentFolder } from '../releases/layout.ts';
import { isReleaseOf, ownerOf } from '../releases/record.ts';
import { type Deployment, newReleaseId } from '../releases/stage.ts';
import type { Recipe } from '../releases/types.ts';
import type { SourceRequest } from './types.ts';

export const BY_HAND = 'files that mcp-install did not put there';

/** Where a source is deployed. One name in two projects is two installations, in two folders. */
export function deploymentFor(
  name: string,
  found: Recipe,
  { scope, sourceId = found.sourceId, trial }: SourceRequest,
  host: Host,
): Deployment {
  const recipe = { ...found, sourceId };
  if (trial) return { folder: join(tmpdir(), `mcp-trial-${newReleaseId()}`, name), recipe };

  const project = scope === 'local' ? projectKey(host) : undefined;
  const usual = deploymentFolder(host, name);
  const holder = ownerOf(usual);
  // What the user has deployed for all projects is there for this one too.
  const isUsers = holder && !holder.project && isReleaseOf(holder, recipe);
  const own = project && projectFolder(name, project, host);
  const isApart = own && (existsSync(own) || (holder && !isUsers && holder.project !== project));
  const folder = isApart ? own : usual;
  const owner = isApart ? ownerOf(folder) : holder;

  const other = owner && !isReleaseOf(owner, recipe) ? owner.source : undefined;
  const isByHand = !owner && existsSync(join(folder, recipe.entry));
  return {
    folder,
    recipe,
    project: isUsers && !isApart ? undefined : project,
    replaces: isByHand ? BY_HAND : other,
  };
}

/** The folder of a project's installation, where another installation has the name's own. */
export function projectFolder(name: string, project: string, host: Host): string {
  return deploymentFolder(host, `${name}-${digest(project).slice(0, 8)}`);
}
