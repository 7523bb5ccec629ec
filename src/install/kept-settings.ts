import { withoutSettings } from '../agents/encode.ts';
import { bodyOf } from '../agents/fields.ts';
import { bothFilters, setTools } from '../agents/tool-filter.ts';
import type { Agent } from '../agents/types.ts';
import { sameJson } from '../config/tree.ts';
import type { JsonObject } from '../config/types.ts';
import { type ServerSpec, settingsOf } from '../core/server.ts';
import type { Launched } from '../state/types.ts';

/** What an entry is written over. */
export interface Base {
  entry?: JsonObject;
  /** Its server, if the new one is a version of that and keeps its settings. */
  old?: ServerSpec;
  launched?: Launched;
  /** Variables or headers of `old` that go. */
  drops?: string[];
  /** The new server keeps nothing of `old` that it does not state itself. */
  isWhole?: boolean;
}

/** What an update comes to: `next`, with all that `old` has and `next` does not mention. */
export function merged({ old, drops = [] }: Base, next: ServerSpec): ServerSpec {
  if (!old) return next;
  const isSameKind = (old.transport === 'stdio') === (next.transport === 'stdio');
  const { timeoutMs, startupTimeoutMs, ...kept } = old;
  const stated = Object.entries(next).filter(([, value]) => value !== undefined);
  const spec = {
    ...(isSameKind ? kept : { lazy: old.lazy, log: old.log }),
    ...Object.fromEntries(stated),
    tools: bothFilters(old.tools, next.tools),
  } as ServerSpec;
  const key = (name: string): string => (spec.transport === 'stdio' ? name : name.toLowerCase());
  const gone = [...drops, ...Object.keys(settingsOf(spec))].map(key);
  const others = Object.entries(isSameKind ? settingsOf(old) : {}).filter(
    ([name]) => !gone.includes(key(name)),
  );
  const settings = { ...Object.fromEntries(others), ...settingsOf(spec) };
  return spec.transport === 'stdio' ? { ...spec, env: settings } : { ...spec, headers: settings };
}

/** The entry less what is not to be kept. */
export function remainder(
  agent: Agent,
  { entry = {}, old, drops = [], isWhole }: Base,
  spec: ServerSpec,
): JsonObject {
  if (!old || !isWhole) return drops.length > 0 ? withoutSettings(agent, entry, drops) : entry;
  const unstated = Object.keys(settingsOf(old)).filter((name) => !(name in settingsOf(spec)));
  const rest = withoutSettings(agent, structuredClone(entry), unstated);
  const { tools, oauth } = agent.dialect;
  const loses = (field: string): boolean => field in old && !Reflect.get(spec, field);
  const fields = [...['cwd', 'envFile'].filter(loses), ...(loses('oauth') ? [oauth?.in] : [])];
  if (!sameJson(old.tools, spec.tools)) setTools(tools ?? {}, rest, undefined);
  for (const field of fields)
    if (field) for (const holder of [rest, bodyOf(agent.dialect, rest)]) delete holder[field];
  return rest;
}
