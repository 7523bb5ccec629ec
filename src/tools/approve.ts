import { entryPath } from '../agents/entries.ts';
import { exactForm, type RuleForm } from '../agents/rule-forms.ts';
import { ruleEdits } from '../agents/tool-rules.ts';
import type { Location } from '../agents/types.ts';
import { Draft } from '../config/draft.ts';
import { isEmpty, sameJson, valueAt } from '../config/tree.ts';
import type { ConfigView, JsonObject } from '../config/types.ts';
import type { Registered } from '../install/inventory.ts';
import { planRules } from '../install/own-rules.ts';
import type { Step } from '../install/plan.ts';
import type { Session } from '../install/session.ts';
import { stateEdit } from '../state/installations.ts';
import { rulesEdit, rulesOf } from '../state/tool-records.ts';
import type { Parked } from '../state/types.ts';

/** The agent's own way to approve one tool of this entry, if it has one. */
export function approvalForm({ agent, scope, isChosen }: Location): RuleForm | undefined {
  const form = exactForm(agent.toolRules?.approve, scope);
  return isChosen && form?.files && form.files[scope] !== 'config' ? undefined : form;
}

/** Any other character could be a wildcard or a separator, and approve more than this tool. */
export function isSafeInRule(tool: string): boolean {
  return /^[\w.-]+$/.test(tool);
}

/** The step, with our approvals in its entry naming exactly `tools`. */
export function approvingInEntry(
  step: Step,
  registered: Registered,
  form: RuleForm,
  tools: string[],
  { installations }: Session,
): Step {
  const { name, location } = registered;
  const path = entryPath(location, name);
  const { state = [], edits = [] } = step;
  const parked = (state.findLast(({ part }) => part === 'parked')?.value ??
    installations.parkedAt(location, name)) as Parked;
  const isParked = registered.state === 'parked';
  const entry = isParked ? parked.entry : ((edits.at(-1)?.value as JsonObject) ?? registered.entry);

  const read: ConfigView['get'] = (at) => valueAt(entry, at);
  const record = rulesOf(registered, 'approve', installations);
  const { change, kept } = planRules(read, form, name, tools, record);
  const draft = new Draft({ value: entry, file: location.file });
  const changes = ruleEdits(read, [change]);
  for (const edit of changes) draft.set(edit.path, edit.value);
  for (const at of changes.flatMap(({ prunes = [] }) => prunes).reverse()) {
    if (isEmpty(valueAt(draft.root, at))) draft.set(at, undefined);
  }
  const recorded = { ...step, state: [...state, rulesEdit(registered, 'approve', kept)] };
  if (sameJson(draft.root, entry)) return recorded;

  const caveats = change.add.length > 0 && form.caveat ? [form.caveat] : [];
  const updated: Step = {
    ...recorded,
    result: { ...step.result, action: 'updated' },
    notes: [...(step.notes ?? []), ...caveats],
  };
  if (isParked) {
    const edit = stateEdit(location, name, 'parked', { source: parked.source, entry: draft.root });
    return { ...updated, state: [...recorded.state, edit] };
  }
  return {
    ...updated,
    edits: [...edits.slice(0, -1), { path, value: draft.root }],
    expects: [{ path, value: registered.entry }],
  };
}
