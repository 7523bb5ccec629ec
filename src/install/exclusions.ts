import { expected } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { Journal } from '../state/journal.ts';
import { addExclusion, type Exclusion, isExcluded } from '../system/git-exclude.ts';
import { type Plan, type Step, skipped } from './plan.ts';

/** Has git exclude each personal file before it is written. Without a journal, it only says which. */
export function excludePersonalFiles(plan: Plan, journal?: Journal): Plan {
  const added: Exclusion[] = [];
  const steps = plan.steps.map((step): Step => {
    const exclusion = step.result.reason ? undefined : step.location?.personal?.exclusion;
    try {
      if (!exclusion || isExcluded(exclusion)) return step;
      journal?.add({ exclusion });
      if (journal) addExclusion(exclusion);
      added.push(exclusion);
      return step;
    } catch (cause) {
      return skipped(step, expected(cause));
    }
  });
  const notes = groupBy(added, ({ excludeFile }) => excludeFile).map((rules) => {
    const files = [...new Set(rules.map(({ pattern }) => pattern.slice(1)))].join(', ');
    return `Git ${journal ? 'is' : 'would be'} told to ignore ${files}, in ${rules[0].excludeFile}.`;
  });
  return { ...plan, steps, notes: [...plan.notes, ...notes] };
}
