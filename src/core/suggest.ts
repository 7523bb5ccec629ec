import { distance } from 'fastest-levenshtein';
import { listOf } from './text.ts';

/** The choice that `typed` was probably meant to be. */
export function closest(typed: string, choices: Iterable<string>): string | undefined {
  const wanted = typed.toLowerCase();
  let best: string | undefined;
  let fewestEdits = Math.max(2, Math.floor(wanted.length / 3)) + 1;
  for (const choice of choices) {
    const edits = distance(wanted, choice.toLowerCase());
    if (edits < fewestEdits) [best, fewestEdits] = [choice, edits];
  }
  return best ?? [...choices].find((choice) => wanted && choice.toLowerCase().startsWith(wanted));
}

const MOST_LISTED = 30;

/** A hint for a mistyped choice: the likely one, or else what there is. */
export function suggest(typed: string, choices: readonly string[]): string {
  const likely = closest(typed, choices);
  if (likely) return `Did you mean ${likely}?`;
  return `Choose from: ${listOf(choices, MOST_LISTED)}.`;
}
