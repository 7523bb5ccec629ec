import { detectAgents } from '../agents/detect.ts';
import { borrowedLocations, locationsIn, mapId } from '../agents/locations.ts';
import { exactForm, type RuleForm, type RuleKind } from '../agents/rule-forms.ts';
import { bothFilters, filterPlace } from '../agents/tool-filter.ts';
import { overruledBy, pathToRead, ruleFile, ruleFor } from '../agents/tool-rules.ts';
import type { Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import { showPath } from '../config/tree.ts';
import type { ConfigView } from '../config/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { ToolFilter } from '../core/server.ts';
import { limitEdit, limitOf, rulesEdit, rulesOf } from '../state/tool-records.ts';
import type { RulesRecord } from '../state/types.ts';
import { planRules } from './own-rules.ts';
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
    steps.push(...(isOpen ? await accompanied(step, location, steps, session) : [step]));
  }
  return { ...plan, steps };
}

async function accompanied(
  step: Step,
  location: Location,
  planned: Step[],
  session: Session,
): Promise<Step[]> {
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
  return withRules(recorded, placed, { deny, ...(isNew && { approve: [] }) }, planned, session);
}

/** The tools that the filter hides through rules outside the entry. */
export function deniedOutside({ location, name }: Placed, filter?: ToolFilter): string[] {
  return filter && 'deny' in filter && filterPlace(location, name, filter) === 'rules'
    ? filter.deny
    : [];
}

/**
 * The step, and those that leave our rules of each given kind naming exactly the given tools. A
 * rule is in place before the entry changes, and is taken away after. `earlier` is the plan so far.
 */
export async function withRules(
  main: Step,
  placed: Placed,
  wanted: Partial<Record<RuleKind, string[]>>,
  earlier: Step[],
  session: Session,
): Promise<Step[]> {
  const [before, after]: [Step[], Step[]] = [[], []];
  const state = [...(main.state ?? [])];
  const { name, location } = placed;
  const records = recordsAfter(earlier, name, session);
  for (const [kind, tools] of Object.entries(wanted) as [RuleKind, string[]][]) {
    const record = rulesOf(placed, kind, session.installations);
    // Rules in the entry go with the entry.
    if (record && !record.file) state.push(rulesEdit(placed, kind));
    const form = exactForm(location.agent.toolRules?.[kind], location.scope);
    if (!form) continue;
    const repeat = form.repeatedIn?.[location.scope];
    for (const scope of repeat ? [location.scope, repeat] : [location.scope]) {
      const at = { name, location: { ...location, scope } };
      const step = await ruleStep(at, kind, form, tools, records, session).catch(expected);
      if (step instanceof Error) return [skipped(main, step)];
      if (!step) continue;
      if (!step.rules?.add?.length && main.edits?.length && !main.phase) {
        after.push({ ...step, state: [], phase: { after: entryKey(placed) } });
        state.push(...(step.state ?? []));
      } else before.push(step);
    }
  }
  const isUpdated = main.result.action === 'unchanged' && before.length > 0;
  const result = isUpdated ? { ...main.result, action: 'updated' as const } : main.result;
  const notes = [...(main.notes ?? []), ...before.flatMap((step) => step.notes ?? [])];
  return [{ ...main, result, state, notes, before }, ...after];
}

type Records = Map<string, RulesRecord | undefined>;

/** Our rules about a name, by their key in the state, as these steps leave them. */
function recordsAfter(steps: Step[], name: string, { installations }: Session): Records {
  const stored = installations.named(name).flatMap(({ rules = {} }) => Object.entries(rules));
  const planned = steps
    .flatMap((step) => (step.result.name === name ? [step, ...(step.before ?? [])] : []))
    .flatMap(({ state = [] }) => state.filter(({ part }) => part === 'rules'))
    .map(({ key, value }) => [key, value as RulesRecord | undefined] as const);
  return new Map([...stored, ...planned]);
}

async function ruleStep(
  placed: Placed,
  kind: RuleKind,
  form: RuleForm,
  tools: string[],
  records: Records,
  { host, documents }: Session,
): Promise<Step | undefined> {
  const { key } = rulesEdit(placed, kind);
  const record = records.get(key);
  const file = record?.file ?? ruleFile(form, placed.location, host);
  if (!file || (!record && tools.length === 0)) return undefined;
  // Rules that only go need no look at the file yet, so that a damaged one stops no removal.
  const read: ConfigView['get'] =
    tools.length > 0
      ? (await readConfig(file, [pathToRead(form)], documents)).get
      : (): undefined => undefined;
  for (const rule of tools.map((tool) => ruleFor(form, placed.name, tool))) {
    const later = overruledBy(read, form, rule);
    if (later === undefined) continue;
    const message = `In ${file.path}, "${later}" comes after ${showPath(rule.path)} and overrules it.`;
    throw new CodedError('overruled', message, {
      hint: `Move "${later}" up, then run this again.`,
    });
  }
  const others = [...records].flatMap(([at, other]) =>
    at !== key && other?.file?.path === file.path ? [other] : [],
  );
  const { change, kept } = planRules(read, form, placed.name, tools, record, others);
  if (change.add.length === 0 && kept?.rules.length === record?.rules.length) return undefined;
  const notes = change.add.length > 0 ? notesOn(form, kind, placed, host) : [];
  const state = [rulesEdit(placed, kind, kept && { ...kept, file })];
  return stepAt(placed, 'updated', { file, rules: change, quiet: true, state, notes });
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
