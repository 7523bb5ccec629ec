import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { locationsIn, mapId, scopesOf } from '../agents/locations.ts';
import type { Agent, Location } from '../agents/types.ts';
import { CodedError, expected, ignoreExpected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { parentsOf, pathWithin } from '../core/paths.ts';
import { findUpward } from '../core/project.ts';
import { lstatOf } from '../system/files.ts';
import { type Exclusion, gitStanding } from '../system/git-exclude.ts';
import type { Session } from './session.ts';

/** The project's own list of servers. It is the team's, whether or not git has it yet. */
export const TEAM_FILE = '.mcp.json';
const OTHER_CHECKOUTS = ['.hg', '.svn', '.jj', '.sl'];

/**
 * Where an entry goes that is for this project and this user alone: the agent's local scope, else a
 * project file that git does not track. `commit` has git exclude that file. Throws
 * `no-personal-place`, with the reason, if the agent has neither. Writes nothing.
 */
export async function personalLocation(agent: Agent, session: Session): Promise<Location> {
  const { host } = session;
  const [local] = locationsIn(agent, 'local', host);
  if (local && agent.local && 'section' in agent.local) return { ...local, personal: {} };

  let refusal: CodedError | undefined;
  for (const location of [...(local ? [local] : []), ...projectCandidates(agent, host)]) {
    try {
      return { ...location, personal: { exclusion: await exclusionFor(location, session) } };
    } catch (cause) {
      refusal ??= expected(cause);
    }
  }
  const lack = scopesOf(agent).includes('project')
    ? `In this folder, ${agent.name}'s project file is its user file.`
    : `${agent.name} has no settings for one project.`;
  throw refusal ?? noPlace(lack, 'Register the server for it with --scope user, if you want that.');
}

/** An agent that loads all of its project files may have one that the team does not use. */
function projectCandidates(agent: Agent, host: Host): Location[] {
  const loaded = locationsIn(agent, 'project', host);
  const [first] = loaded;
  if (!first?.root || !agent.loadsAll) return loaded;
  const { root, file } = first;
  const unused = (agent.projectFiles ?? [])
    .map((name) => join(root, name))
    .filter((path) => !existsSync(path));
  return [...loaded, ...unused.map((path) => ({ ...first, file: { ...file, path } }))];
}

/** The rule that keeps a project's file out of commits. None outside a checkout. Throws if none can. */
export async function exclusionFor(
  location: Location,
  { context, installations }: Session,
): Promise<Exclusion | undefined> {
  const { agent, root = context.host.cwd } = location;
  const { path } = location.file;
  const refuse = (why: string, hint: string): CodedError =>
    noPlace(`${agent.name} would need it in ${path}, ${why}.`, hint);
  const share = `To share the project's servers through that file: mcp-install sync --from claude-code --scope project -a ${agent.id}`;

  if (path === join(root, TEAM_FILE)) {
    throw refuse("which is the team's list", 'Register it for this agent with --scope user.');
  }
  if (isBehindLink(root, path)) {
    throw refuse('which a link leads elsewhere', 'Replace the link with a file of your own.');
  }
  if (!findUpward(dirname(path), '.git')) {
    const other = OTHER_CHECKOUTS.find((name) => findUpward(root, name));
    if (other) throw refuse(`which cannot be kept out of a ${other} checkout`, share);
    return undefined;
  }
  const { state, exclusion } = await gitStanding(path, context).catch((cause) => {
    const [said] = expected(cause).message.split('\n').slice(-1);
    throw refuse(`and git cannot say whether it tracks that: ${said}`, 'Get git status to work.');
  });
  if (state === 'tracked') throw refuse('which git tracks', share);
  if (state === 'wanted') throw refuse('which a "!" rule keeps git from ignoring', share);

  const id = mapId(location);
  const isForTeam = installations.all.some(
    ({ entries, layout }) => (entries?.[id] ?? layout?.[`${id} added`]) && !entries?.[id]?.personal,
  );
  if (state === 'untracked' && location.scope === 'project' && isForTeam && existsSync(path)) {
    const hint = `Commit that file or, if it is yours alone, list it in ${exclusion.excludeFile}.`;
    throw refuse('which holds entries that are waiting to be committed', hint);
  }
  return exclusion;
}

/** The agents whose project file is this user's alone, each with that file. */
export async function personalFiles(
  agents: Agent[],
  { context, host, installations }: Session,
): Promise<Map<Agent, string>> {
  const found = new Map<Agent, string>();
  for (const agent of agents) {
    const [location] = locationsIn(agent, 'project', host);
    if (!location || !existsSync(location.file.path)) continue;
    if (!installations.all.some(({ entries }) => entries?.[mapId(location)]?.personal)) continue;
    const { path } = location.file;
    // A pull may have put the team's file in its place.
    const standing = await gitStanding(path, context).catch(ignoreExpected);
    if (!standing || standing.state === 'ignored') found.set(agent, path);
  }
  return found;
}

/** A clone's link could lead to a file that is tracked, or to the user's own settings. */
function isBehindLink(root: string, file: string): boolean {
  const path = pathWithin(root, file) as string;
  return [...parentsOf(path), path].some((part) => lstatOf(join(root, part))?.isSymbolicLink());
}

function noPlace(message: string, hint: string): CodedError {
  return new CodedError('no-personal-place', message, { hint });
}
