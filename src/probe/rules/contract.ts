import { isObject } from '../../core/objects.ts';
import { errorFinding, type Finding, quote, warningFinding } from '../findings.ts';
import type { Fields, Tool } from '../protocol.ts';
import { choicesOf, describeType, propertiesOf, requiredOf, variantsOf } from '../schema.ts';
import { claimFindings } from './claims.ts';

const RULE = 'contract-changed';
const HINT = 'Restore it for those who call the tool, or accept the change with --update.';
const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'];
const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties'];
const RESTRICTIONS = ['pattern', 'format', 'multipleOf', 'uniqueItems'];
const MOST_CHANGES = 20;
const DEEPEST = 64;

type Side = 'input' | 'output';

interface Change {
  /** From the schema that was compared, such as `.filter.tags[]`. */
  path: string;
  what: string;
  harmless?: boolean;
}

/** What would break a caller that was written against `snapshot`. */
export function contractFindings(snapshot: Tool[], tools: Tool[]): Finding[] {
  const current = new Map(tools.map((tool) => [tool.name, tool]));
  return snapshot.flatMap((before) => {
    const after = current.get(before.name);
    const name = quote(before.name);
    const findings = after
      ? [
          ...describe(name, 'input', changesIn('input', before.inputSchema, after.inputSchema)),
          ...describe(name, 'output', outputChanges(before.outputSchema, after.outputSchema)),
          ...claimFindings(before, after),
        ]
      : [errorFinding(RULE, `The tool ${name} was removed.`, HINT)];
    return findings.map((finding) => ({ ...finding, tool: before.name }));
  });
}

function outputChanges(before: unknown, after: unknown): Change[] {
  if (before === undefined) return [];
  if (after === undefined) return [{ path: '', what: 'no longer has a schema' }];
  return changesIn('output', before, after);
}

function describe(name: string, side: Side, changes: Change[]): Finding[] {
  return changes.map(({ path, what, harmless }) => {
    const noun = side === 'input' ? 'argument' : 'output field';
    const subject = path ? `${noun} ${quote(path.replace(/^\./, ''))}` : side;
    return (harmless ? warningFinding : errorFinding)(
      RULE,
      `In ${name}, the ${subject} ${what}.`,
      HINT,
    );
  });
}

function changesIn(side: Side, oldRoot: unknown, newRoot: unknown): Change[] {
  if (JSON.stringify(oldRoot) === JSON.stringify(newRoot)) return [];
  /** Shared and circular references bring the same pair back many times. */
  const compared = new Map<unknown, Map<unknown, Change[]>>();

  function compare(before: unknown, after: unknown, depth: number): Change[] {
    const known = compared.get(before) ?? new Map<unknown, Change[]>();
    if (known.has(after) || depth > DEEPEST) return known.get(after) ?? [];
    compared.set(before, known.set(after, []));
    const changes = compareVariants(before, after, depth).slice(0, MOST_CHANGES);
    known.set(after, changes);
    return changes;
  }

  function compareVariants(before: unknown, after: unknown, depth: number): Change[] {
    const [olds, news] = [variantsOf(before, oldRoot), variantsOf(after, newRoot)];
    const covered = (some: Fields[], by: Fields[]): boolean =>
      some.every((variant) => admits(by, variant));
    if (!covered(olds, news) || (side === 'output' && !covered(news, olds))) {
      const [was, is] = [describeType(before, oldRoot), describeType(after, newRoot)];
      return [{ path: '', what: `changed from ${was} to ${is}` }];
    }
    return olds.flatMap((old) => {
      const candidates = news.filter((next) => admitsType(next, old));
      const outcomes = candidates.map((next) => compareParts(old, next, depth + 1));
      return outcomes.toSorted((one, other) => one.length - other.length)[0] ?? [];
    });
  }

  function compareParts(before: Fields, after: Fields, depth: number): Change[] {
    const under = (step: string, old: unknown, next: unknown): Change[] =>
      compare(old, next, depth).map((change) => ({ ...change, path: step + change.path }));
    const [olds, news] = [propertiesOf(before), propertiesOf(after)];
    const values = [before.additionalProperties, after.additionalProperties];
    return [
      ...(side === 'input' ? tightened(before, after) : []),
      ...fieldChanges(side, before, after),
      ...Object.keys(olds)
        .filter((name) => Object.hasOwn(news, name))
        .flatMap((name) => under(`.${name}`, olds[name], news[name])),
      ...(before.items || after.items ? under('[]', before.items, after.items) : []),
      ...(values.every(isObject) ? under('.*', values[0], values[1]) : []),
    ];
  }

  return compare(oldRoot, newRoot, 0);
}

function typeOf(variant: Fields): unknown {
  const [choice] = choicesOf(variant) ?? [];
  if (variant.type || choice === undefined) return variant.type;
  return choice === null ? 'null' : typeof choice;
}

function admitsType(wide: Fields, narrow: Fields): boolean {
  const type = typeOf(narrow);
  return !wide.type || wide.type === type || (wide.type === 'number' && type === 'integer');
}

/** Whether each type and listed value of `narrow` is still allowed by one of `variants`. */
function admits(variants: Fields[], narrow: Fields): boolean {
  const lists = variants.filter((variant) => admitsType(variant, narrow)).map(choicesOf);
  if (lists.includes(undefined)) return true;
  const allowed = new Set(lists.flat().map((choice) => JSON.stringify(choice)));
  return choicesOf(narrow)?.every((choice) => allowed.has(JSON.stringify(choice))) ?? false;
}

function tightened(before: Fields, after: Fields): Change[] {
  const moved = (keyword: string, direction: number): boolean =>
    typeof after[keyword] === 'number' &&
    !((after[keyword] - (before[keyword] as number)) * direction <= 0);
  const keywords = [
    ...LOWER_BOUNDS.filter((keyword) => moved(keyword, 1)),
    ...UPPER_BOUNDS.filter((keyword) => moved(keyword, -1)),
    ...RESTRICTIONS.filter((keyword) => after[keyword] && after[keyword] !== before[keyword]),
  ];
  return keywords.map((keyword) => {
    const was = keyword in before ? `, from ${JSON.stringify(before[keyword])}` : '';
    return { path: '', what: `is narrowed to ${keyword} ${JSON.stringify(after[keyword])}${was}` };
  });
}

function fieldChanges(side: Side, before: Fields, after: Fields): Change[] {
  const [olds, news] = [Object.keys(propertiesOf(before)), Object.keys(propertiesOf(after))];
  const only = (names: string[], others: string[], what: string): Change[] => {
    const excluded = new Set(others);
    return names.filter((name) => !excluded.has(name)).map((name) => ({ path: `.${name}`, what }));
  };
  const removed = only(olds, news, 'was removed');
  if (side === 'input') {
    return [...removed, ...only(requiredOf(after), requiredOf(before), 'is now required')];
  }
  const kept = requiredOf(before).filter((name) => Object.hasOwn(propertiesOf(after), name));
  return [
    ...removed,
    ...only(kept, requiredOf(after), 'may now be absent'),
    ...only(news, olds, 'is new').map((change) => ({ ...change, harmless: true })),
  ];
}
