import { mapId } from '../agents/locations.ts';
import type { RuleKind } from '../agents/rule-forms.ts';
import type { Location } from '../agents/types.ts';
import { type Installations, stateEdit } from './installations.ts';
import type { LimitRecord, RulesRecord, StateEdit } from './types.ts';

interface Placed {
  location: Location;
  name: string;
}

/** Agents that share a map each have rules of their own. */
function keyOf(location: Location): string {
  return `${mapId(location)} ${location.agent.id}`;
}

export function limitEdit(
  { location, name }: Placed,
  limit?: Omit<LimitRecord, 'agent' | 'scope'>,
): StateEdit {
  const value = limit && { agent: location.agent.id, scope: location.scope, ...limit };
  return { ...stateEdit(location, name, 'limits', value), key: keyOf(location) };
}

export function limitOf(placed: Placed, installations: Installations): LimitRecord | undefined {
  return installations.valueAt(limitEdit(placed)) as LimitRecord | undefined;
}

export function rulesEdit(
  { location, name }: Placed,
  kind: RuleKind,
  record?: RulesRecord,
): StateEdit {
  return {
    ...stateEdit(location, name, 'rules', record),
    key: `${keyOf(location)} ${location.scope} ${kind}`,
  };
}

export function rulesOf(
  placed: Placed,
  kind: RuleKind,
  installations: Installations,
): RulesRecord | undefined {
  return installations.valueAt(rulesEdit(placed, kind)) as RulesRecord | undefined;
}
