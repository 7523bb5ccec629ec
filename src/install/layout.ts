import type { Location } from '../agents/types.ts';
import { isEmpty } from '../config/tree.ts';
import type { FileChange, Json } from '../config/types.ts';
import type { Action } from '../core/result.ts';
import { type Installations, stateEdit } from '../state/installations.ts';
import type { Layout, StateEdit } from '../state/types.ts';
import type { Step } from './plan.ts';

// `remove` after `register`, and `enable` after `disable`, give a file its former bytes. For that we
// record what the first of each pair had to make, and what stood at a switch.

const UNDOES: Partial<Record<Action, Action>> = { removed: 'added', enabled: 'disabled' };

function layoutEdit({ location, result }: Step, action: Action, value?: Layout): StateEdit {
  const edit = stateEdit(location as Location, result.name, 'layout', value);
  return { ...edit, key: `${edit.key} ${action}` };
}

/** What to remember of a step, once the change to its file is known. */
export function layoutEdits(
  step: Step,
  { createdPaths }: FileChange,
  before: Json | undefined,
): StateEdit[] {
  const { action } = step.result;
  if (step.parks || !Object.values(UNDOES).includes(action)) return [];
  const was =
    action === 'disabled' && (before === true || before === false || isEmpty(before))
      ? before
      : undefined;
  const isWorthIt = createdPaths.length > 0 || was !== undefined;
  return [layoutEdit(step, action, isWorthIt ? { created: createdPaths, was } : undefined)];
}

export function restoringLayout(step: Step, installations: Installations): Step {
  const earlier = UNDOES[step.result.action];
  if (!earlier || !step.location || step.phase) return step;
  const forget = layoutEdit(step, earlier);
  const layout = installations.valueAt(forget) as Layout | undefined;
  if (!layout) return step;
  const edits = step.edits?.map((edit) =>
    edit.value === undefined ? { ...edit, value: layout.was, prunes: layout.created } : edit,
  );
  return { ...step, edits, state: [...(step.state ?? []), forget] };
}
