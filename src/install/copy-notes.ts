import { CodedError } from '../core/errors.ts';
import { createRedactor } from '../secrets/redactor.ts';
import type { Step } from './plan.ts';

// What the user is told of a copy that is not whole.

export function naming(leftBehind: string[], step: Step): Step {
  if (leftBehind.length === 0) return step;
  const note = `Left out of the copies of ${step.result.name}: ${leftBehind.join(', ')}.`;
  return { ...step, result: { ...step.result, leftBehind }, notes: [...(step.notes ?? []), note] };
}

export function notPortable(name: string, obstacle: string): CodedError {
  const message = `${name} ${createRedactor().text(obstacle)}.`;
  return new CodedError('not-portable', message, {
    hint: 'Replace that with a plain value or a reference to a variable, or register the server with each agent.',
  });
}

/** The step, saying which variables or headers its entry loses. */
export function dropping(dropped: string[], step: Step): Step {
  if (dropped.length === 0) return step;
  const note = `${step.result.name} in ${step.result.file} loses ${dropped.join(', ')}.`;
  return { ...step, result: { ...step.result, dropped }, notes: [...(step.notes ?? []), note] };
}
