import { entriesIn, pathsToRead } from '../agents/entries.ts';
import { namesServer, type RuleForm, type RuleKind } from '../agents/rule-forms.ts';
import { type FoundRule, pathToRead, ruleFile, rulesIn } from '../agents/tool-rules.ts';
import type { Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import { sameJson, valueAt } from '../config/tree.ts';
import type { ConfigFile, JsonObject } from '../config/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import type { Scope, ToolFilter } from '../core/server.ts';
import type { Session } from './session.ts';

/** A server in one agent. Without `entry`, only the rules outside the entry are read. */
export interface RuleSubject {
  location: Location;
  name: string;
  entry?: JsonObject;
}

/** The rules of one form in one place, whoever wrote them. */
export interface RulesRead {
  form: RuleForm;
  /** Absent for the entry. */
  file?: ConfigFile;
  rules: FoundRule[];
  error?: CodedError;
}

type Reading = Pick<Session, 'host' | 'documents'>;

export async function readRules(
  { location, name, entry }: RuleSubject,
  kind: RuleKind,
  scopes: readonly Scope[],
  reading: Reading,
): Promise<RulesRead[]> {
  const found: RulesRead[] = [];
  for (const form of location.agent.toolRules?.[kind] ?? []) {
    if (entry && !form.files) {
      found.push({ form, rules: rulesIn((path) => valueAt(entry, path), form, name) });
    }
    const files = scopes.flatMap((scope) => ruleFile(form, location, reading.host, scope) ?? []);
    for (const file of new Map(files.map((it) => [it.path, it])).values()) {
      const rules = await rulesAbout({ location, name }, form, file, reading).catch(expected);
      found.push(
        rules instanceof CodedError
          ? { form, file, rules: [], error: rules }
          : { form, file, rules },
      );
    }
  }
  return found;
}

async function rulesAbout(
  { location, name }: RuleSubject,
  form: RuleForm,
  file: ConfigFile,
  { documents }: Reading,
): Promise<FoundRule[]> {
  const view = await readConfig(file, [pathToRead(form)], documents);
  const rules = rulesIn(view.get, form, name);
  if (rules.length === 0 || !namesServer(form)) return rules;
  // `git_hub_push` is no rule for the server `git`, if there is a `git_hub`.
  const servers = entriesIn(location, await readConfig(location.file, pathsToRead(location)));
  const theirs = [...servers.keys()]
    .filter((other) => other !== name && other.startsWith(name))
    .flatMap((other) => rulesIn(view.get, form, other));
  return rules.filter(
    ({ path, item }) => !theirs.some((it) => sameJson(it.path, path) && sameJson(it.item, item)),
  );
}

/** What the rules that go with the entry's scope deny. Throws if they cannot be read. */
export async function deniedByRules(
  { location, name }: RuleSubject,
  reading: Reading,
): Promise<ToolFilter | undefined> {
  const found = await readRules({ location, name }, 'deny', [location.scope], reading);
  const deny = found
    .filter(({ form }) => namesServer(form))
    .flatMap(({ rules, error }) => {
      if (error) throw error;
      return rules.map(({ tool }) => tool);
    });
  return deny.length > 0 ? { deny: [...new Set(deny)] } : undefined;
}
