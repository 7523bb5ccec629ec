import { findAgent } from '../agents/registry.ts';
import { bothFilters } from '../agents/tool-filter.ts';
import type { Scope, ToolFilter } from '../core/server.ts';
import { limitOf } from '../state/tool-records.ts';
import type { Incoming } from './incoming.ts';
import type { Session } from './session.ts';
import { isSlot, readTargets, slotsFor } from './targets.ts';
import { holderAt } from './upsert-entry.ts';

/** The server with the limit that the user set on it for every agent. A namesake's does not count. */
export async function inheritingLimit(
  server: Incoming,
  scope: Scope,
  session: Session,
): Promise<Incoming> {
  const { name, spec } = server;
  const { installations } = session;
  // A project's two scopes are one installation, and the user's is another.
  const records = installations
    .named(name)
    .flatMap(({ limits = {} }) => Object.values(limits))
    .filter((it) => it.forAll && (it.scope === 'user') === (scope === 'user'));
  let forAll: ToolFilter | undefined;
  for (const { agent, scope } of records) {
    const targets = await readTargets({ agents: [findAgent(agent)], scope }, session);
    for (const slot of slotsFor(name, targets, session).filter(isSlot)) {
      if (!holderAt(slot, server, session)?.isSame) continue;
      forAll = bothFilters(forAll, limitOf({ ...slot, name }, installations)?.forAll);
    }
  }
  return { ...server, forAll, spec: { ...spec, tools: bothFilters(spec.tools, forAll) } };
}
