import { stringify } from 'smol-toml';
import type { Address, Member } from '../changes.ts';
import { isObject, verbatimText } from '../tree.ts';
import type { Json, JsonObject } from '../types.ts';
import type { Sources } from './syntax.ts';

function scalar(value: Json): string {
  return verbatimText(value) ?? stringify({ v: value }).slice('v = '.length).trimEnd();
}

function renderKey(path: Address): string {
  return path.map((key) => (/^[\w-]+$/.test(`${key}`) ? key : scalar(key))).join('.');
}

export function renderInline(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(renderInline).join(', ')}]`;
  if (!isObject(value)) return scalar(value);
  const fields = Object.entries(value).map(([key, field]) => renderMember({ key, value: field }));
  return fields.length > 0 ? `{ ${fields.join(', ')} }` : '{}';
}

export function renderMember({ key, value }: Member, prefix: Address = []): string {
  if (key === undefined) return renderInline(value);
  return `${renderKey([...prefix, key])} = ${renderInline(value)}`;
}

/** A table, or a list of them. */
export function isTables(value: Json): boolean {
  return Array.isArray(value) ? value.length > 0 && value.every(isObject) : isObject(value);
}

/** A table that holds only tables needs no header of its own. */
export function renderSection(path: Address, tables: Json, sources: Sources): string {
  const withHeader = (header: string, table: Json): string => {
    const fields = Object.entries(table as JsonObject);
    return [header, ...fields.map(([key, value]) => renderMember({ key, value }))].join('\n');
  };
  if (Array.isArray(tables)) {
    return tables.map((table) => withHeader(`[[${renderKey(path)}]]`, table)).join('\n\n');
  }
  const source = sources.get(tables as JsonObject);
  if (source) return source;
  const fields = Object.entries(tables as JsonObject);
  if (fields.length > 0 && fields.every(([, value]) => isTables(value))) {
    return fields.map(([key, value]) => renderSection([...path, key], value, sources)).join('\n\n');
  }
  return withHeader(`[${renderKey(path)}]`, tables);
}
