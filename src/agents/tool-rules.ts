import { childOf, isEmpty, isObject, sameJson } from '../config/tree.ts';
import type { ConfigFile, Edit, Json, KeyPath } from '../config/types.ts';
import type { Host } from '../core/host.ts';
import { mapValues } from '../core/objects.ts';
import type { Scope } from '../core/server.ts';
import { foldersOf } from './folders.ts';
import { locate } from './locations.ts';
import { projectKey, projectRoot } from './project-root.ts';
import type { RuleForm } from './rule-forms.ts';
import type { Location } from './types.ts';

// Turns an agent's `RuleForm`s into the rules for one server, and finds them again in its settings.

/** An item of the list at `path`, or the value at `path`. */
export type Rule = Pick<RuleForm, 'path' | 'item' | 'value'>;

export interface FoundRule extends Rule {
  /** As the rule spells it. A `*` in it stands for any text. */
  tool: string;
  isOverruled?: boolean;
}

/** Rules to take out of a file or an entry, and rules to put in. */
export interface RuleChange extends Pick<RuleForm, 'needs' | 'goesFirst' | 'shorthandFor'> {
  /** `was` is the value that the rule replaced. */
  drop?: (Rule & { was?: Json })[];
  add?: Rule[];
  /** Containers that go too, if this leaves them empty. Outermost first. */
  prunes?: KeyPath[];
}

type Reader = (path: KeyPath) => Json | undefined;

const TOOL = '{tool}';

/** The file that holds the form's rules for a scope. Nothing if the entry holds them. */
export function ruleFile(
  { files }: RuleForm,
  location: Location,
  host: Host,
  scope: Scope = location.scope,
): ConfigFile | undefined {
  const file = files?.[scope];
  if (!file) return undefined;
  const { agent, root = projectRoot(host) } = location;
  if (file === 'config') {
    if (scope === location.scope) return location.file;
    return scope === 'user' ? locate(agent, scope, host).file : undefined;
  }
  const path = file(foldersOf(host), root, projectKey(host));
  return { path, format: /\.(toml|yaml)$/.exec(path)?.[1] ?? 'json' } as ConfigFile;
}

/** A name as the form spells it. */
export function spelt({ underscores }: RuleForm, name: string): string {
  return underscores ? name.replace(/[^\w-]/g, '_') : name;
}

export function ruleFor(form: RuleForm, server: string, tool: string): Rule {
  return filled(form, { server: spelt(form, server), tool: spelt(form, tool) });
}

function filled({ path, item, value }: Rule, names: Record<string, string>): Rule {
  const fill = (template: Json): Json => {
    if (isObject(template)) return mapValues(template, fill);
    if (typeof template !== 'string') return template;
    return template.replace(/\{(server|tool)\}/g, (mark, which) => names[which] ?? mark);
  };
  return { path: path.map(fill) as string[], item: item && fill(item), value };
}

/** What to open a file for, to find the form's rules in it. */
export function pathToRead({ path }: RuleForm): KeyPath {
  return path.slice(0, 1);
}

/** Every rule of this form that names the server. */
export function rulesIn(read: Reader, form: RuleForm, server: string): FoundRule[] {
  const { path, item, value } = filled(form, { server: spelt(form, server) });
  if (item !== undefined) {
    return listAt(read, path).flatMap((found) => {
      const tool = toolIn(item, found);
      return tool ? [{ tool, path, item: found }] : [];
    });
  }
  const at = path.findIndex((step) => step.includes(TOOL));
  if (at < 0) return sameJson(read(path), value) ? [{ tool: '*', path, value }] : [];
  const map = read(path.slice(0, at));
  return Object.keys(isObject(map) ? map : {}).flatMap((key) => {
    const [tool, own] = [toolIn(path[at] as string, key), path.with(at, key)];
    if (!tool || !sameJson(read(own), value)) return [];
    const rule = { tool, path: own, value };
    return [{ ...rule, isOverruled: overruledBy(read, form, rule) !== undefined }];
  });
}

/** The later key that decides in the place of a rule whose key the map already has. */
export function overruledBy(
  read: Reader,
  form: RuleForm,
  { path, value }: Rule,
): string | undefined {
  const [map, key] = [read(path.slice(0, -1)), path.at(-1) as string];
  if (!form.lastKeyWins || !isObject(map) || !Object.hasOwn(map, key)) return undefined;
  const last = Object.keys(map).findLast((pattern) => matches(pattern, key)) as string;
  return last === key || map[last] === value ? undefined : last;
}

/** A `*` in the pattern stands for any text. */
export function matches(pattern: string, name: string): boolean {
  if (!pattern.includes('*')) return pattern === name;
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop() ?? '';
  let at = first.length;
  for (const piece of rest) {
    const found = name.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return name.startsWith(first) && name.slice(at).endsWith(last);
}

/** The tool that `found` names, `*` if the template names none, and nothing if they differ. */
function toolIn(template: Json, found: Json | undefined): string | undefined {
  if (isObject(template)) {
    const tools = Object.entries(template).flatMap(([field, inner]) =>
      // The user's rule may rank differently.
      typeof inner === 'number' ? [] : [toolIn(inner, childOf(found, field))],
    );
    return tools.every(Boolean) ? (tools.find((tool) => tool !== '*') ?? '*') : undefined;
  }
  if (typeof template !== 'string' || !template.includes(TOOL)) {
    return sameJson(template, found) ? '*' : undefined;
  }
  const [start = '', end = ''] = template.split(TOOL);
  return typeof found === 'string' && found.startsWith(start) && found.endsWith(end)
    ? found.slice(start.length, found.length - end.length)
    : undefined;
}

function listAt(read: Reader, path: KeyPath): Json[] {
  const list = read(path);
  return Array.isArray(list) ? list : [];
}

export function hasRule(read: Reader, { path, item, value }: Rule): boolean {
  return item === undefined
    ? sameJson(read(path), value)
    : listAt(read, path).some((found) => sameJson(found, item));
}

/** What to open a file for, to make the change. */
export function rulePaths({ drop = [], add = [], needs = [], prunes = [] }: RuleChange): KeyPath[] {
  return [
    ...[...drop, ...add].map(({ path, item }) => (item === undefined ? path.slice(0, -1) : path)),
    ...needs,
    ...prunes,
  ];
}

/**
 * The edits for several changes to one file, after the `earlier` ones, which are by their paths as
 * JSON. They keep whatever else its lists hold.
 */
export function ruleEdits(
  stored: Reader,
  changes: RuleChange[],
  earlier?: Map<string, Edit>,
): Edit[] {
  const edits = new Map(earlier);
  const set = (path: KeyPath, value: Json | undefined, prunes: KeyPath[] = []): void => {
    const key = JSON.stringify(path);
    const isShared = Array.isArray(value ?? stored(path));
    edits.set(key, {
      path,
      value,
      prunes: prunes.length > 0 ? prunes : edits.get(key)?.prunes,
      isShared,
    });
  };
  const read: Reader = (path) => {
    const edit = edits.get(JSON.stringify(path));
    return edit ? edit.value : stored(path);
  };
  for (const { drop = [], prunes = [] } of changes) {
    for (const rule of drop.filter((it) => hasRule(read, it))) {
      const { path, item, was } = rule;
      const rest = listAt(read, path).filter((found) => !sameJson(found, item));
      const around = prunes.filter((it) => it.every((step, at) => step === path[at]));
      const isGone = isEmpty(rest) && around.some((it) => it.length === path.length);
      set(path, item === undefined ? was : isGone ? undefined : rest, around);
    }
  }
  for (const { add = [], needs = [], goesFirst, shorthandFor } of changes) {
    for (const { path, item, value } of add.filter((it) => !hasRule(read, it))) {
      const word = shorthandFor && read(path.slice(0, -1));
      if (shorthandFor && typeof word === 'string')
        set(path.slice(0, -1), { [shorthandFor]: word });
      const list = listAt(read, path);
      set(path, item === undefined ? value : list.toSpliced(goesFirst ? 0 : list.length, 0, item));
      for (const needed of needs) if (read(needed) === undefined) set(needed, []);
    }
  }
  return [...edits.values()];
}
