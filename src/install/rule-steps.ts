import { detectAgents } from '../agents/detect.ts';
import { borrowedLocations, locationsIn, mapId } from '../agents/locations.ts';
import { exactForm, type RuleForm, type RuleKind } from '../agents/rule-forms.ts';
import { bothFilters, filterPlace } from '../agents/tool-filter.ts';
import { hasRule, pathToRead, type RuleChange, ruleFile, ruleFor } from '../agents/tool-rules.ts';
import type { Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import { sameJson } from '../config/tree.ts';
import type { ConfigView, KeyPath } from '../config/types.ts';
import { expected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { ToolFilter } from '../core/server.ts';
import { limitEdit, limitOf, rulesEdit, rulesOf } from '../state/tool-records.ts';
import type { OwnRule, RulesRecord } from '../state/types.ts';
import { entryKey, type Plan, type Step, skipped, stepAt } from './plan.ts';
import type { Session } from './session.ts';

// Some agents keep what they say of a tool outside the server's entry, by the server's name. We
// record each such rule that we add, and take away no other.

interface Placed {
  location: Location;
  name: string;
}

/** The plan with the rules that its limits need, less those of the servers that it takes away. */
export async function withToolRules(plan: Plan, session: Session): Promise<Plan> {
  const steps: Step[] = [];
  for (const step of plan.steps) {
    const { location, result, file, before } = step;
    const isOpen = location && !result.reason && !file && !before;
    steps.push(...(isOpen ? await accompanied(step, location, session) : [step]));
  }
  return { ...plan, steps };
}

async function accompanied(step: Step, location: Location, session: Session): Promise<Step[]> {
  const { limit, result, state = [] } = step;
  const placed = { location, name: result.name };
  const { installations } = session;
  const isGone = result.action === 'removed' || result.action === 'replaced';
  // An entry that was deleted by hand may have left approvals, which were for that server.
  const isNew = isGone || result.action === 'added';
  if (!isNew && !limit) return [step];

  const earlier = isGone ? undefined : limitOf(placed, installations);
  const filter = bothFilters(earlier?.filter, limit?.filter);
  const own = earlier ? earlier.own : limit?.present;
  const forAll = earlier?.forAll ?? limit?.forAll;
  const denied = isGone ? [] : (rulesOf(placed, 'deny', installations)?.rules ?? []);
  const deny = [...denied.map(({ tool }) => tool), ...deniedOutside(placed, limit?.filter)];
  const recorded = {
    ...step,
    limit: undefined,
    state:
      isGone || limit
        ? [...state, limitEdit(placed, filter && { ...earlier, filter, own, forAll })]
        : state,
  };
  return withRules(recorded, placed, { deny, ...(isNew && { approve: [] }) }, session);
}

/** The tools that the filter hides through rules outside the entry. */
export function deniedOutside({ location, name }: Placed, filter?: ToolFilter): string[] {
  return filter && 'deny' in filter && filterPlace(location, name, filter) === 'rules'
    ? filter.deny
    : [];
}

/**
 * The step, and those that leave our rules of each given kind naming exactly the given tools. A
 * rule is in place before the entry changes, and is taken away after.
 */
export async function withRules(
  main: Step,
  placed: Placed,
  wanted: Partial<Record<RuleKind, string[]>>,
  session: Session,
): Promise<Step[]> {
  const [before, after]: [Step[], Step[]] = [[], []];
  const state = [...(main.state ?? [])];
  for (const [kind, tools] of Object.entries(wanted) as [RuleKind, string[]][]) {
    const record = rulesOf(placed, kind, session.installations);
    // Rules in the entry go with the entry.
    if (record && !record.file) state.push(rulesEdit(placed, kind));
    const step = await ruleStep(placed, kind, tools, session).catch(expected);
    if (step instanceof Error) return [skipped(main, step)];
    if (!step) continue;
    const canWait = !step.rules?.add?.length && main.edits?.length && !main.phase;
    if (canWait) {
      after.push({ ...step, state: [], phase: { after: entryKey(placed) } });
      state.push(...(step.state ?? []));
    } else before.push(step);
  }
  const isUpdated = main.result.action === 'unchanged' && before.length > 0;
  const result = isUpdated ? { ...main.result, action: 'updated' as const } : main.result;
  const notes = [...(main.notes ?? []), ...before.flatMap((step) => step.notes ?? [])];
  return [{ ...main, result, state, notes, before }, ...after];
}

async function ruleStep(
  placed: Placed,
  kind: RuleKind,
  tools: string[],
  { host, installations, documents }: Session,
): Promise<Step | undefined> {
  const { location } = placed;
  const form = exactForm(location.agent.toolRules?.[kind], location.scope);
  const record = rulesOf(placed, kind, installations);
  const file = record?.file ?? (form && ruleFile(form, location, host));
  if (!form || !file || (!record && tools.length === 0)) return undefined;
  // Rules that only go need no look at the file yet, so that a damaged one stops no removal.
  const read: ConfigView['get'] =
    tools.length > 0
      ? (await readConfig(file, [pathToRead(form)], documents)).get
      : (): undefined => undefined;
  const other = rulesOf(placed, kind === 'deny' ? 'approve' : 'deny', installations);
  const { change, kept } = planRules(read, form, placed.name, tools, record, other);
  if (change.add.length + change.drop.length === 0) return undefined;
  const notes = change.add.length > 0 ? notesOn(form, kind, placed, host) : [];
  const state = [rulesEdit(placed, kind, kept && { ...kept, file })];
  return stepAt(placed, 'updated', { file, rules: change, quiet: true, state, notes });
}

/**
 * What to change so that our rules name exactly `tools`, and the record after that. `other` holds
 * our rules of the other kind, which may sit at the same key.
 */
export function planRules(
  read: ConfigView['get'],
  form: RuleForm,
  server: string,
  tools: string[],
  record?: RulesRecord,
  other?: RulesRecord,
): { change: RuleChange & Record<'add' | 'drop', OwnRule[]>; kept?: RulesRecord } {
  const { rules: ours = [], created = [] } = record ?? {};
  const add = [...new Set(tools)].flatMap((tool): OwnRule[] => {
    const rule = ruleFor(form, server, tool);
    if (hasRule(read, rule)) return [];
    if (rule.item !== undefined) return [{ ...rule, tool }];
    const replaced = other?.rules.find((it) => sameJson(it.path, rule.path));
    return [{ ...rule, tool, was: replaced ? replaced.was : read(rule.path) }];
  });
  const drop = ours.filter(({ tool }) => !tools.includes(tool));
  const staying = ours.filter(
    (it) => !drop.includes(it) && !add.some(({ tool }) => tool === it.tool),
  );
  const missing = add.flatMap(({ path }) =>
    path.map((_, at): KeyPath => path.slice(0, at + 1)).filter((it) => read(it) === undefined),
  );
  const made = [...created, ...(other?.created ?? []), ...(form.needs ? [] : missing)];
  const prunes = [...new Map(made.map((path) => [JSON.stringify(path), path])).values()];
  const rules = [...staying, ...add];
  return {
    change: { add, drop, needs: form.needs, prunes },
    kept: rules.length > 0 ? { rules, created: prunes } : undefined,
  };
}

function notesOn({ caveat }: RuleForm, kind: RuleKind, placed: Placed, host: Host): string[] {
  const { location, name } = placed;
  const readers = (kind === 'deny' ? detectAgents(host) : []).filter(
    (agent) =>
      agent !== location.agent &&
      [...locationsIn(agent, location.scope, host), ...borrowedLocations(agent, host)].some(
        (it) => mapId(it) === mapId(location),
      ),
  );
  return [
    ...(caveat ? [caveat] : []),
    ...readers.map(
      (agent) =>
        `${agent.name} reads ${location.file.path} too, and needs an entry of its own for ${name} to be limited there.`,
    ),
  ];
}
