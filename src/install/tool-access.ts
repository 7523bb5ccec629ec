import type { RuleKind } from '../agents/rule-forms.ts';
import { matches, spelt } from '../agents/tool-rules.ts';
import type { CodedError } from '../core/errors.ts';
import { passesFilter, SCOPES } from '../core/server.ts';
import type { Registered } from './inventory.ts';
import { type RulesRead, readRules } from './read-rules.ts';
import type { Session } from './session.ts';

/** What one agent does with a server's tools here, by its entry and by the rules outside it. */
export interface Access {
  offers: (tool: string) => boolean;
  /** A rule outside the entry denies the tool. */
  denies: (tool: string) => boolean;
  /** The agent calls the tool without asking. */
  approves: (tool: string) => boolean;
  /** The files whose rules could not be read. */
  errors: CodedError[];
}

export async function readAccess(
  registered: Registered,
  reading: Pick<Session, 'host' | 'documents'>,
): Promise<Access> {
  const read = (kind: RuleKind): Promise<RulesRead[]> =>
    readRules(registered, kind, SCOPES, reading);
  const [denials, approvals] = [await read('deny'), await read('approve')];
  // In a map of permissions, a tool's own key outranks a wildcard. In lists, a denial always wins.
  const hasOwnKey = (tool: string): boolean =>
    approvals.some(({ form, file, rules }) =>
      rules.some(
        (rule) =>
          file && rule.item === undefined && !rule.isOverruled && rule.tool === spelt(form, tool),
      ),
    );
  const named = denials.map((it) => ({
    ...it,
    rules: it.rules.filter(({ tool }) => !tool.includes('*')),
  }));
  const denies = (tool: string): boolean => covers(hasOwnKey(tool) ? named : denials, tool);
  const offers = (tool: string): boolean =>
    passesFilter(registered.spec?.tools, tool) && !denies(tool);
  return {
    offers,
    denies,
    approves: (tool): boolean => offers(tool) && covers(approvals, tool),
    errors: [...denials, ...approvals].flatMap(({ error }) => error ?? []),
  };
}

function covers(found: RulesRead[], tool: string): boolean {
  return found.some(({ form, rules }) => {
    const name = spelt(form, tool);
    return rules.some((rule) => !rule.isOverruled && matches(rule.tool, name));
  });
}
