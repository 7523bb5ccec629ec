import { sameJson } from '../config/tree.ts';
import type { Json, JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { ToolFilter } from '../core/server.ts';
import type { Location, ToolFields } from './types.ts';

/** The filter that lets through only what both do. */
export function bothFilters(one?: ToolFilter, other?: ToolFilter): ToolFilter | undefined {
  if (!one || !other) return one ?? other;
  if ('allow' in one) return { allow: one.allow.filter((tool) => passes(other, tool)) };
  if ('allow' in other) return bothFilters(other, one);
  return { deny: [...new Set([...one.deny, ...other.deny])] };
}

function passes(filter: ToolFilter, tool: string): boolean {
  return 'allow' in filter ? filter.allow.includes(tool) : !filter.deny.includes(tool);
}

export function isNameList(value: Json | undefined): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

export function readTools(
  fields: ToolFields | undefined,
  entry: JsonObject,
): ToolFilter | undefined {
  if (!fields) return undefined;
  const [allow, deny] = [fields.allow, fields.deny].map((field) => {
    const list = field && entry[field];
    return isNameList(list) ? list : undefined;
  });
  const allowsAll = !allow || allow.includes('*') || (allow.length === 0 && fields.emptyAllowsAll);
  return bothFilters(allowsAll ? undefined : { allow }, deny?.length ? { deny } : undefined);
}

/** Adds the filter to the entry's own, so that an update never brings back a hidden tool. */
export function writeTools(
  { agent: { name, dialect }, file }: Location,
  wanted: ToolFilter,
  entry: JsonObject,
): string[] {
  const { tools: fields = {} } = dialect;
  const present = readTools(fields, entry);
  const filter = bothFilters(present, wanted) ?? wanted;
  const isAllowList = 'allow' in filter;
  const names = isAllowList ? filter.allow : filter.deny;
  const isStricter = !sameJson(bothFilters(wanted, filter), wanted);
  const notes = isStricter ? [`${name} goes on hiding the tools that its entry hid.`] : [];
  if (sameJson(filter, present)) return notes;

  const field = isAllowList ? fields.allow : fields.deny;
  if (!field || (names.length === 0 && fields.emptyAllowsAll)) {
    const what = isAllowList
      ? `allow only ${names.length} of a server's tools`
      : 'hide single tools';
    throw new CodedError(
      'no-tool-filter',
      `An entry in ${name} cannot ${what}, as this one does.`,
      {
        hint: `Register the server without its tool filter, and restrict it in ${name}'s own settings.`,
      },
    );
  }
  if (/[\\/]\.mcp\.json$/.test(file.path)) {
    const message = `Other agents read ${name}'s .mcp.json too, and would offer every tool.`;
    throw new CodedError('no-tool-filter', message, { hint: 'Use --scope user for this agent.' });
  }
  entry[field] = names;
  // The list of allowed tools has taken its place, and MCPorter refuses the two together.
  if (isAllowList && fields.deny) delete entry[fields.deny];
  return notes;
}
