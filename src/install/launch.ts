import { type AgentLaunch, launchOf } from '../agents/launch.ts';
import type { Location } from '../agents/types.ts';
import type { JsonObject } from '../config/types.ts';
import type { Host } from '../core/host.ts';
import { valuesIn } from '../core/server.ts';
import { referencesIn } from '../core/values.ts';
import type { LauncherContext } from '../launcher/context.ts';
import { projectOfLocation } from '../state/installations.ts';
import { variablesUsedBy } from '../state/launched.ts';
import type { Launched } from '../state/types.ts';
import { NETWORK_VARIABLE } from './network-variables.ts';

export interface EntryLaunch extends AgentLaunch {
  /** Present for a server behind the launcher. */
  context?: LauncherContext;
}

/**
 * How an entry's server would be started or contacted here and now: by its agent or, given what is
 * `launched`, by the launcher in that agent's environment. Throws what the launcher would.
 */
export async function launchFor(
  location: Location,
  name: string,
  entry: JsonObject,
  launched: Launched | undefined,
  host: Host,
): Promise<EntryLaunch | undefined> {
  const own = launchOf(location, entry, host);
  const project = projectOfLocation(location);
  if (own && own.launch.transport !== 'stdio') {
    // Its agent has a sign-in of its own, which ours stands in for.
    const { withSignIn } = await import('../sign-in/tokens.ts');
    return { ...own, launch: withSignIn(own.launch, { name, project }, host) };
  }
  if (!launched || own?.launch.transport !== 'stdio') return own;
  const { spec, agent } = launched;
  const { env, cwd = host.cwd } = own.launch;
  const context = { name, project, agent, host, env, cwd, secrets: new Set<string>() };
  const { resolveServer } = await import('../launcher/values.ts');
  const used = variablesUsedBy(spec);
  const unset = valuesIn(spec)
    .flatMap(referencesIn)
    .filter(
      ({ variable, fallback }) =>
        used.includes(variable) && !env[variable] && fallback === undefined,
    )
    .map(({ variable }) => variable);
  return {
    launch: await resolveServer(spec, context),
    unset: [
      ...new Set([
        ...own.unset.filter((it) => !used.includes(it) && !NETWORK_VARIABLE.test(it)),
        ...unset,
      ]),
    ],
    unresolved: own.unresolved,
    context,
  };
}
