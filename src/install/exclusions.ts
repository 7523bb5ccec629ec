import { expected } from '../core/errors.ts';
import type { Journal } from '../state/journal.ts';
import { addExclusion, isExcluded } from '../system/git-exclude.ts';
import { type Plan, type Step, skipped } from './plan.ts';

/** Has git exclude each personal file before it is written. Without a journal, it only says which. */
export function excludePersonalFiles(plan: Plan, journal?: Journal): Plan {
  const steps = plan.steps.map((step): Step => {
    const exclusion = step.result.reason ? undefined : step.location?.personal?.exclusion;
    try {
      if (!exclusion || isExcluded(exclusion)) return step;
      journal?.add({ exclusion });
      if (journal) addExclusion(exclusion);
      const note = `Git ${journal ? 'is' : 'would be'} told to ignore ${exclusion.file}, in ${exclusion.excludeFile}.`;
      return { ...step, notes: [...(step.notes ?? []), note] };
    } catch (cause) {
      return skipped(step, expected(cause));
    }
  });
  return { ...plan, steps };
}
