import { locate } from '../agents/locations.ts';
import { findAgent } from '../agents/registry.ts';
import { CodedError, expected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { Result } from '../core/result.ts';
import { readDistrust } from '../doctor/folder-trust.ts';
import { type Candidate, probeAll } from '../doctor/probes.ts';
import { readInventory } from '../install/inventory.ts';
import { launchFor } from '../install/launch.ts';
import type { Session } from '../install/session.ts';
import { errorOf } from '../probe/findings.ts';
import { setupOf } from './plan-entries.ts';
import type { TeamServer } from './team-list.ts';
import type { SetupServer } from './types.ts';

type Outcome = Pick<SetupServer, 'verified' | 'problem'>;

/** Starts or contacts each server once, with this user's values. That has its runner fetch it, too. */
export async function tryServers(
  servers: TeamServer[],
  session: Session,
): Promise<Map<TeamServer, Outcome>> {
  const { host, context } = session;
  const outcomes = new Map<TeamServer, Outcome>();
  const { entries } = servers.length > 0 ? await readInventory({}, host, session) : { entries: [] };
  const candidates: (Candidate & { server: TeamServer })[] = [];
  for (const server of servers) {
    const { name } = server;
    const own = entries.find((it) => it.name === name && setupOf(it, session)?.root === host.cwd);
    const { location, entry, launched, spec = server.spec } = own ?? server;
    const start = await launchFor(location, name, entry, launched, host).catch(expected);
    if (start instanceof CodedError) outcomes.set(server, { problem: start });
    else if (start?.unresolved.length === 0) {
      const { launch } = start;
      // Fetching takes the user's proxy and registry settings, which some agents withhold.
      const env = { ...(host.env as Record<string, string>), MCP_VERIFY: '1' };
      if (launch.transport === 'stdio') launch.env = { ...env, ...launch.env };
      candidates.push({ server, name, spec, launch, limitMs: spec.startupTimeoutMs });
    }
  }
  for (const [{ server }, verification] of await probeAll(candidates, context)) {
    if (!verification) continue;
    const { status, tools, startupMs, findings } = verification;
    const [cause] = findings;
    if (status === 'failed') outcomes.set(server, { problem: cause && errorOf(cause) });
    else {
      const verified = { status, tools: tools.map(({ name }) => name), startupMs };
      outcomes.set(server, { verified });
    }
  }
  return outcomes;
}

/** Whether an agent trusts the folder is its own question to the user, and covers more than servers. */
export async function trustNotes(results: Result[], host: Host): Promise<string[]> {
  const given = results.filter(
    ({ scope, action, reason }) => scope === 'project' && !reason && action !== 'removed',
  );
  const distrustOf = await readDistrust(
    given.map(({ agent }) => findAgent(agent)),
    host,
  );
  const findings = given.flatMap(
    ({ agent, name }) => distrustOf(locate(findAgent(agent), 'project', host), name) ?? [],
  );
  return [
    ...new Set(findings.map(({ message, hint }) => `${message.replace(' it ', ' them ')} ${hint}`)),
  ];
}
