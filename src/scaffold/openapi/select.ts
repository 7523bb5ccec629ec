import { CodedError, usageError } from '../../core/errors.ts';
import { suggest } from '../../core/suggest.ts';
import { type Operation, plainName } from './operations.ts';

export interface Selection {
  include?: string[];
  exclude?: string[];
  allowWrites?: boolean;
  /** Selects operations that change nothing, whatever their method or words suggest. */
  reads?: string[];
  /** Selects nothing new. */
  refresh?: boolean;
}

export interface Selected {
  chosen: Operation[];
  /** Operations that matched, but write. */
  withheld: Operation[];
  excluded: Set<Operation>;
}

/** Applies --reads, and the labels that it gave in earlier imports. */
export function markReads(
  all: Operation[],
  selectors: string[] = [],
  earlier: string[] = [],
): { operations: Operation[]; reads: string[] } {
  const matched = [...matching(all, selectors, '--reads')].filter(({ isReading }) => !isReading);
  const write = matched.find(({ method }) => method !== 'GET' && method !== 'POST');
  if (write) {
    throw usageError(
      'openapi-not-a-read',
      `--reads matches ${write.label}, and only a GET or POST can be a read.`,
      "Name each operation by its id, or as in 'POST /search'.",
    );
  }
  const reads = new Set([...earlier, ...matched.map(({ label }) => label)]);
  const operations = all.map((one) =>
    reads.has(one.label) ? { ...one, isReading: true, isRepeatable: true } : one,
  );
  return { operations, reads: [...reads] };
}

export function selectOperations(all: Operation[], selection: Selection): Selected {
  const { include = [], exclude = [], allowWrites, refresh } = selection;
  const included = include.length > 0 ? matching(all, include, '--include') : new Set(all);
  const excluded = matching(all, exclude, '--exclude');
  if (refresh && include.length > 0) {
    throw usageError('usage', '--refresh contradicts --include.', 'Keep one of them.');
  }
  if (refresh) return { chosen: [], withheld: [], excluded };
  const matched = all.filter((operation) => included.has(operation) && !excluded.has(operation));
  const chosen = matched.filter((operation) => allowWrites || operation.isReading);
  const withheld = matched.filter((operation) => !allowWrites && !operation.isReading);
  if (chosen.length === 0) throw nothingChosen(all, withheld);
  return { chosen, withheld, excluded };
}

/** A selector that matches nothing is refused, as a mistyped --exclude would expose too much. */
function matching(all: Operation[], selectors: string[], flag: string): Set<Operation> {
  const spellings = all.map((operation) => ({ operation, names: spellingsOf(operation) }));
  const found = selectors.flatMap((selector) => {
    const wanted = selector.trim().toLowerCase();
    const below = `${wanted.replace(/\/$/, '')}/`;
    const matches = spellings.filter(
      ({ operation, names }) =>
        names.some((name) => matchesWildcard(name, wanted)) ||
        (wanted.startsWith('/') && `${operation.path.toLowerCase()}/`.startsWith(below)),
    );
    if (matches.length > 0) return matches.map(({ operation }) => operation);
    const choices = [all.flatMap(({ tags }) => tags), all.map(({ id, path }) => id || path)];
    throw usageError(
      'openapi-no-match',
      `${flag} ${selector} matches no tag, path or operation.`,
      suggest(selector, [...new Set(choices.flat())]),
    );
  });
  return new Set(found);
}

function spellingsOf(operation: Operation): string[] {
  const { tags, id, path, label } = operation;
  return [...tags, id, path, label, plainName(operation)]
    .filter(Boolean)
    .map((name) => name.toLowerCase());
}

function matchesWildcard(text: string, pattern: string): boolean {
  if (!pattern.includes('*')) return text === pattern;
  const [head = '', ...middle] = pattern.split('*');
  const tail = middle.pop() ?? '';
  let end = head.length;
  for (const piece of middle) {
    const start = text.indexOf(piece, end);
    if (start < 0) return false;
    end = start + piece.length;
  }
  return text.startsWith(head) && text.slice(end).endsWith(tail);
}

function nothingChosen(all: Operation[], withheld: Operation[]): CodedError {
  if (all.length === 0) {
    return new CodedError('openapi-empty', 'The description has no operations that can be read.', {
      hint: 'If its paths are in other files, bundle them into one first.',
    });
  }
  return withheld.length > 0
    ? usageError(
        'openapi-only-writes',
        `Every selected operation can change data, such as ${withheld[0]?.label}.`,
        'Add --allow-writes to import them, or name those that only read with --reads.',
      )
    : usageError('openapi-no-match', '--exclude leaves no operation.', 'Exclude less.');
}

/** An operation's first tag, or else the first segment of its path. Either works as a selector. */
export function groupOf({ tags, path, label }: Operation): string {
  return tags[0] || (/^\/[^/]+/.exec(path)?.[0] ?? label);
}
