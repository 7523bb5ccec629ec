import { CodedError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import { counted } from '../../core/text.ts';
import type { Choice, Question } from '../addon.ts';
import type { Description } from './description.ts';
import { type ImportOptions, importApi } from './import.ts';
import { listOperations, type Operation } from './operations.ts';
import { groupOf, type Selection } from './select.ts';
import { prose } from './words.ts';

/** Past this, the picker offers tags rather than single operations. */
const MOST_LISTED = 40;
/** Below this, the search tools would save too little to ask about. */
const NOTABLE_TOKENS = 5000;

/** The picker. `options` gains each answer before the next question is taken. */
export function* pickerFor(description: Description, options: Selection): Iterable<Question> {
  if (options.include?.length || options.exclude?.length) return;
  const { operations } = listOperations(description);
  const writes = operations.filter(({ isReading }) => !isReading);
  if (operations.length === 0) return;
  const isShort = operations.length <= MOST_LISTED;
  yield isShort ? operationPicker(operations, options) : groupPicker(operations);

  const picked = writes.filter((one) =>
    options.include?.includes(isShort ? one.label : groupOf(one)),
  );
  if (picked.length === 0) return;
  yield {
    flag: 'allow-writes',
    kind: 'confirm',
    message: `Let agents change data? (${picked.length} of these operations can)`,
    initial: isShort,
  };
}

/** Shows what each layout would cost, where both are open and the choice matters. */
export function* layoutQuestion(
  description: Description,
  options: ImportOptions,
): Iterable<Question> {
  if (options.layout !== undefined || options.force) return;
  const emptyProject = { name: 'server', template: 'raw', read: () => undefined } as const;
  const costOf = (layout: string): number =>
    importApi(description, { ...options, layout }, emptyProject).tokens;
  let listed: number;
  try {
    listed = costOf('tools');
  } catch (error) {
    // The import itself reports this, or turns to the search tools.
    if (error instanceof CodedError) return;
    throw error;
  }
  if (listed < NOTABLE_TOKENS) return;
  const choice = (value: string, label: string, tokens: number): Choice => ({
    value,
    label: `${label} (about ${counted(tokens, 'token')})`,
  });
  yield {
    flag: 'layout',
    kind: 'select',
    message: 'Tools take room in every conversation. Which do you want?',
    choices: [
      choice('tools', 'A tool for each operation', listed),
      choice('search', 'Three tools: find, describe and call', costOf('search')),
    ],
  };
}

function operationPicker(operations: Operation[], { allowWrites }: Selection): Question {
  return {
    flag: 'include',
    kind: 'multiselect',
    message: 'Which operations become tools?',
    choices: operations.map(({ label, summary, isReading }) => ({
      value: label,
      label: prose(label, 70) + (isReading ? '' : ' (changes data)'),
      hint: prose(summary, 60) || undefined,
    })),
    initial: operations.filter((one) => allowWrites || one.isReading).map(({ label }) => label),
    required: true,
  };
}

function groupPicker(operations: Operation[]): Question {
  const choices = groupBy(operations, groupOf).map((group) => {
    const value = groupOf(group[0]);
    const reads = group.filter(({ isReading }) => isReading).length;
    return { value, label: `${prose(value, 50)} (${reads} read, ${group.length - reads} write)` };
  });
  return {
    flag: 'include',
    kind: 'multiselect',
    message: `The API has ${operations.length} operations. Which parts do you need?`,
    choices,
    required: true,
  };
}
