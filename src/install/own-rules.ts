import type { RuleForm } from '../agents/rule-forms.ts';
import { hasRule, type Rule, type RuleChange, ruleFor } from '../agents/tool-rules.ts';
import { sameJson } from '../config/tree.ts';
import type { ConfigView, KeyPath } from '../config/types.ts';
import type { OwnRule, RulesRecord } from '../state/types.ts';

export interface RulePlan {
  change: RuleChange & Record<'add' | 'drop', OwnRule[]>;
  /** The record after the change. */
  kept?: RulesRecord;
}

/**
 * What to change so that the rules of `record` name exactly `tools`. A rule that the user wrote does
 * not become ours. `others` are our other records of this server in the same file: a rule that one of
 * them has too is there for both.
 */
export function planRules(
  read: ConfigView['get'],
  form: RuleForm,
  server: string,
  tools: string[],
  record?: RulesRecord,
  others: RulesRecord[] = [],
): RulePlan {
  const { rules: ours = [], created = [] } = record ?? {};
  const theirs = others.flatMap(({ rules }) => rules);
  const atSamePlace = ({ path, item }: Rule): OwnRule | undefined =>
    theirs.find((it) => sameJson(it.path, path) && sameJson(it.item, item));
  const isShared = (rule: Rule): boolean => {
    const other = atSamePlace(rule);
    return other !== undefined && sameJson(other.value, rule.value);
  };

  const [wanted, owned] = [new Set(tools), new Set(ours.map(({ tool }) => tool))];
  const add = [...wanted].flatMap((tool): OwnRule[] => {
    const rule = ruleFor(form, server, tool);
    if (hasRule(read, rule) && (owned.has(tool) || !isShared(rule))) return [];
    if (rule.item !== undefined) return [{ ...rule, tool }];
    const replaced = atSamePlace(rule);
    return [{ ...rule, tool, was: replaced ? replaced.was : read(rule.path) }];
  });
  const added = new Set(add.map(({ tool }) => tool));
  const rules = [...ours.filter(({ tool }) => wanted.has(tool) && !added.has(tool)), ...add];
  const drop = ours.filter((rule) => !wanted.has(rule.tool) && !isShared(rule));

  const missing = add.flatMap(({ path }) =>
    path.map((_, at): KeyPath => path.slice(0, at + 1)).filter((it) => read(it) === undefined),
  );
  const made = [...created, ...others.flatMap((it) => it.created), ...(form.needs ? [] : missing)];
  const prunes = [...new Map(made.map((path) => [JSON.stringify(path), path])).values()];
  const { needs, goesFirst, shorthandFor } = form;
  return {
    change: { add, drop, prunes, needs, goesFirst, shorthandFor },
    kept: rules.length > 0 ? { rules, created: prunes } : undefined,
  };
}
