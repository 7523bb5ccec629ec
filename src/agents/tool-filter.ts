import { isEmpty, sameJson } from '../config/tree.ts';
import type { Json, JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import { passesFilter, type ToolFilter } from '../core/server.ts';
import { objectAt } from './fields.ts';
import { exactForm } from './rule-forms.ts';
import type { Location, ToolFields } from './types.ts';

/** Agents respell other names, and shorten long ones, so that a rule could miss its tool. */
const PLAIN_NAMES = /^[\w-]{1,56}$/;

/** The filter that lets through only what both do. */
export function bothFilters(one?: ToolFilter, other?: ToolFilter): ToolFilter | undefined {
  if (!one || !other) return one ?? other;
  if ('allow' in one) return { allow: one.allow.filter((tool) => passesFilter(other, tool)) };
  if ('allow' in other) return bothFilters(other, one);
  return { deny: [...new Set([...one.deny, ...other.deny])] };
}

/** A name with a wildcard, if it has one. Most agents would take that as it stands. */
export function patternIn(filter: ToolFilter | undefined): string | undefined {
  const names = filter && ('allow' in filter ? filter.allow : filter.deny);
  return names?.find((name) => name.includes('*'));
}

function isNameList(value: Json | undefined): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

function holderOf(fields: ToolFields, entry: JsonObject): JsonObject {
  return fields.in ? objectAt(entry, [fields.in]) : entry;
}

export function readTools(
  fields: ToolFields | undefined,
  entry: JsonObject,
): ToolFilter | undefined {
  if (!fields) return undefined;
  const holder = holderOf(fields, entry);
  const [allow, deny] = [fields.allow, fields.deny].map((field) => {
    if (fields.hiddenAs) return field ? hiddenIn(objectAt(holder, [field]), fields) : undefined;
    const list = field && holder[field];
    return isNameList(list) ? list : undefined;
  });
  const allowsAll = !allow || allow.includes('*') || (allow.length === 0 && fields.emptyAllowsAll);
  return bothFilters(allowsAll ? undefined : { allow }, deny?.length ? { deny } : undefined);
}

function hiddenIn(map: JsonObject, { hiddenAs }: ToolFields): string[] {
  return Object.keys(map).filter((tool) => map[tool] === hiddenAs);
}

/** The fields, a nested one as `outer.inner`, of which `readTools` takes in all that they say. */
export function toolFieldsRead(fields: ToolFields, entry: JsonObject): string[] {
  const holder = holderOf(fields, entry);
  const isRead = (field: string): boolean =>
    fields.hiddenAs
      ? Object.values(objectAt(holder, [field])).every((it) => it === fields.hiddenAs)
      : isNameList(holder[field]);
  return [fields.allow ?? [], fields.deny ?? []]
    .flat()
    .filter(isRead)
    .map((field) => (fields.in ? `${fields.in}.${field}` : field));
}

/** Which of the agent's own features does exactly what the filter says, if any. */
export function filterPlace(
  location: Location,
  name: string,
  filter: ToolFilter,
): 'entry' | 'rules' | undefined {
  if (fieldFor(location, filter) && !isSharedFile(location)) return 'entry';
  const { agent, scope, isChosen } = location;
  const form = exactForm(agent.toolRules?.deny, scope);
  const isInReach = form && (!isChosen || form.files?.[scope] === 'config');
  return isInReach && 'deny' in filter && filter.deny.every((it) => PLAIN_NAMES.test(name + it))
    ? 'rules'
    : undefined;
}

function fieldFor({ agent }: Location, filter: ToolFilter): string | undefined {
  const { allow, deny, emptyAllowsAll } = agent.dialect.tools ?? {};
  if ('deny' in filter) return deny;
  return filter.allow.length === 0 && emptyAllowsAll ? undefined : allow;
}

function isSharedFile({ file }: Location): boolean {
  return /[\\/]\.mcp\.json$/.test(file.path);
}

/**
 * Adds the filter to the entry's own, so that an update never brings back a hidden tool. One that
 * takes rules outside the entry is left to the commit, which writes those.
 */
export function writeTools(
  location: Location,
  server: string,
  wanted: ToolFilter,
  entry: JsonObject,
): string[] {
  const { name, dialect } = location.agent;
  const { tools: fields = {} } = dialect;
  const present = readTools(fields, entry);
  const filter = bothFilters(present, wanted) ?? wanted;
  const isStricter = !sameJson(bothFilters(wanted, filter), wanted);
  const notes = isStricter ? [`${name} goes on hiding the tools that its entry hid.`] : [];
  if (sameJson(filter, present)) return notes;

  const place = filterPlace(location, server, filter);
  if (!place) throw noFilter(location, filter);
  if (place === 'entry') setTools(fields, entry, filter);
  return notes;
}

/** Gives the entry this filter and no other. Its agent must have the field for it. */
export function setTools(fields: ToolFields, entry: JsonObject, filter?: ToolFilter): void {
  const holder = holderOf(fields, entry);
  const { allow, deny, hiddenAs } = fields;
  const isAllowList = filter && 'allow' in filter;
  const denied = filter && 'deny' in filter ? filter.deny : [];
  if (allow && isAllowList) holder[allow] = filter.allow;
  // A list of `*` is the agent's own way to say that nothing is hidden.
  else if (allow && 'allow' in (readTools(fields, entry) ?? {})) delete holder[allow];
  // A list of allowed tools takes the place of the other, as MCPorter refuses the two together.
  if (deny) {
    const others = Object.entries(objectAt(holder, [deny])).filter(([, it]) => it !== hiddenAs);
    holder[deny] = hiddenAs
      ? Object.fromEntries([...others, ...denied.map((tool) => [tool, hiddenAs])])
      : denied;
    if (isEmpty(holder[deny])) delete holder[deny];
  }
  if (fields.in && isEmpty(holder)) delete entry[fields.in];
  else if (fields.in) entry[fields.in] = holder;
}

function noFilter(location: Location, filter: ToolFilter): CodedError {
  const { name } = location.agent;
  if (fieldFor(location, filter)) {
    const message = `Other agents read ${name}'s .mcp.json too, and would offer every tool.`;
    return new CodedError('no-tool-filter', message, { hint: 'Use --scope user for this agent.' });
  }
  const what =
    'allow' in filter
      ? `allow only ${filter.allow.length} of a server's tools`
      : 'hide single tools';
  return new CodedError('no-tool-filter', `An entry in ${name} cannot ${what}, as this one does.`, {
    hint: `Register the server without its tool filter, and restrict it in ${name}'s own settings.`,
  });
}
