import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Copy, readCopy } from '../agents/copy.ts';
import { locate } from '../agents/locations.ts';
import { fileProblem, whyNoServer } from '../agents/problems.ts';
import { projectRoot } from '../agents/project-root.ts';
import { findAgent } from '../agents/registry.ts';
import { bothFilters } from '../agents/tool-filter.ts';
import type { Location } from '../agents/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { pathWithin } from '../core/paths.ts';
import { findUpward } from '../core/project.ts';
import type { ServerSpec } from '../core/server.ts';
import { type Registered, readInventory } from '../install/inventory.ts';
import { TEAM_FILE } from '../install/personal-location.ts';
import { deniedByRules } from '../install/read-rules.ts';
import type { Session } from '../install/session.ts';
import { type OwnCode, ownCodeOf } from './own-code.ts';

/** One server of a project's `.mcp.json`. */
export interface TeamServer extends Registered {
  spec: ServerSpec;
  copy: Copy;
  code?: OwnCode;
}

export interface TeamList {
  location: Location;
  servers: TeamServer[];
  notes: string[];
}

/** The folder of the nearest `.mcp.json` in this checkout. The home is no project. */
export function teamRoot(host: Host): string {
  const nearest = findUpward(host.cwd, TEAM_FILE);
  const top = findUpward(host.cwd, '.git');
  const isInProject =
    nearest && pathWithin(nearest, host.home) === undefined && nearest.length >= (top?.length ?? 0);
  return isInProject ? nearest : projectRoot(host);
}

/** The list in the session's working folder. A missing file is an empty list. */
export async function readTeamList(session: Session): Promise<TeamList> {
  const { host } = session;
  const agent = findAgent('claude-code');
  const location = locate(agent, 'project', host);
  const { entries, maps, unreadable } = await readInventory(
    { agents: [agent.id], scope: 'project' },
    host,
    session,
  );
  if (unreadable[0]) throw unreadable[0].error;

  const notes = maps.flatMap(({ view }) => fileProblem(agent, view) ?? []);
  const servers: TeamServer[] = [];
  for (const registered of entries) {
    const { name, entry, spec } = registered;
    if (!spec) notes.push(`${name} is left out. ${whyNoServer(agent, entry) ?? ''}`.trim());
    else if (entry.disabled === true || entry.enabled === false) {
      notes.push(`${name} is left out, as the project marks it as disabled.`);
    } else {
      const tools = bothFilters(spec.tools, await deniedByRules(registered, session));
      const copy = readCopy(agent, entry, { ...spec, tools });
      servers.push({
        ...registered,
        spec,
        copy,
        code: await ownCodeOf(copy.spec, session.context),
      });
    }
  }
  return { location, servers, notes };
}

export function emptyList({ location, notes }: TeamList, { cwd }: Host): CodedError {
  const { path } = location.file;
  const said = existsSync(join(cwd, TEAM_FILE))
    ? `${path} lists no server under "mcpServers".`
    : `There is no ${TEAM_FILE} in ${cwd}.`;
  return new CodedError('no-servers', [said, ...notes].join(' '), {
    hint: "Add one with mcp-install register SOURCE --scope project -a claude-code, or copy another agent's with mcp-install sync --from AGENT --scope project -a claude-code",
  });
}
