import { type Issue, isObject, type JsonObject } from '../schema.ts';
import type { Constraint } from './json-schema-rules.ts';
import type { JsonSchema } from './json-schema-types.ts';

/** Deeper values are refused before they can exhaust the stack. */
const MAX_DEPTH = 100;
/** One value can break a schema in millions of places, and only the first few are shown. */
const MAX_ISSUES = 20;

interface Outcome {
  value: unknown;
  issues: Issue[];
}

/** Where a check is within the whole value, and what has been found so far. */
export interface Walk {
  path: PropertyKey[];
  issues: Issue[];
  seen: Map<Check, Map<unknown, Outcome>> | undefined;
}

/** Returns the value with its defaults. The value that it is given stays as it was. */
export type Check = (value: unknown, walk: Walk) => unknown;

function complain({ path, issues }: Walk, message: string, ...keys: PropertyKey[]): void {
  if (issues.length < MAX_ISSUES) issues.push({ message, path: [...path, ...keys] });
}

function adopt({ issues }: Walk, found: Issue[]): void {
  issues.push(...found.slice(0, MAX_ISSUES - issues.length));
}

export function obey({ holds, must }: Constraint): Check {
  return (value, walk) => {
    if (!holds(value)) complain(walk, `must ${must}`);
    return value;
  };
}

export function inTurn(checks: Check[]): Check {
  if (checks.length === 1) return checks[0] as Check;
  return (input, walk) => {
    let value = input;
    for (const check of checks) value = check(value, walk);
    return value;
  };
}

function descend(check: Check, value: unknown, key: PropertyKey, walk: Walk): unknown {
  if (walk.path.length >= MAX_DEPTH) {
    complain(walk, `must not be nested over ${MAX_DEPTH} levels deep`);
    return value;
  }
  walk.path.push(key);
  const checked = check(value, walk);
  walk.path.pop();
  return checked;
}

export function checkItems(check: Check): Check {
  return (value, walk) =>
    Array.isArray(value) ? value.map((item, index) => descend(check, item, index, walk)) : value;
}

export function checkObject(schema: JsonSchema, compile: (schema: JsonSchema) => Check): Check {
  const { required = [], additionalProperties: others = true } = schema;
  const properties = Object.entries(schema.properties ?? {});
  const checks = new Map(properties.map(([key, property]) => [key, compile(property)]));
  const defaults = properties.filter(([, property]) => property.default !== undefined);
  const checkOther = typeof others === 'object' ? compile(others) : undefined;
  const allowed = `is not allowed (expected: ${[...checks.keys()].join(', ') || 'nothing'})`;

  return (value, walk) => {
    if (!isObject(value)) return value;
    let changes: [string, unknown][] | undefined;
    for (const key of required) if (!has(value, key)) complain(walk, 'is required', key);
    for (const key of Object.keys(value)) {
      const given = value[key];
      if (given === undefined) continue;
      const check = checks.get(key) ?? checkOther;
      if (!check && !others) complain(walk, allowed, key);
      const checked = check ? descend(check, given, key, walk) : given;
      if (checked === given) continue;
      changes ??= [];
      changes.push([key, checked]);
    }
    for (const [key, property] of defaults) {
      if (has(value, key)) continue;
      changes ??= [];
      // Checked only to fill in the defaults inside it.
      const copy = structuredClone(property.default);
      changes.push([key, descend(checks.get(key) as Check, copy, key, { ...walk, issues: [] })]);
    }
    return changes ? { ...value, ...Object.fromEntries(changes) } : value;
  };
}

function has(value: JsonObject, key: string): boolean {
  return value[key] !== undefined && Object.hasOwn(value, key);
}

export function choose(branches: Check[], exactlyOne: boolean): Check {
  return (value, walk) => {
    const matches: unknown[] = [];
    let closest: Issue[] = [];
    for (const branch of branches) {
      const issues: Issue[] = [];
      const checked = branch(value, { ...walk, issues });
      if (issues.length === 0 && !exactlyOne) return checked;
      if (issues.length === 0) matches.push(checked);
      else if (depthOf(issues) > depthOf(closest)) closest = issues;
    }
    if (matches.length === 1) return matches[0];
    complain(walk, `must match ${exactlyOne ? 'exactly one' : 'one'} of its allowed forms`);
    if (matches.length === 0) adopt(walk, closest);
    return value;
  };
}

/** The branch that got furthest into a value is most likely the one that was meant. */
function depthOf(issues: Issue[]): number {
  return issues[0]?.path?.length ?? -1;
}

/** Checks each object once. Branches that share a recursive reference would take exponential time. */
export function remembering(check: Check): Check {
  return (value, walk) => {
    if (typeof value !== 'object') return check(value, walk);
    const outcomes = walk.seen?.get(check) ?? new Map<unknown, Outcome>();
    walk.seen?.set(check, outcomes);
    let outcome = outcomes.get(value);
    if (!outcome) {
      const issues: Issue[] = [];
      outcome = { value: check(value, { ...walk, issues }), issues };
      if (value !== null) outcomes.set(value, outcome);
    }
    adopt(walk, outcome.issues);
    return outcome.value;
  };
}
