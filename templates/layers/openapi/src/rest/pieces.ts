// A response that is too long is shown a piece at a time. Whatever leads to the API's next page
// comes only with the last piece, so that following it skips nothing.

import { createHash } from 'node:crypto';
import type { ApiRequest } from './types.ts';

/** Agents refuse, or quietly cut, a result much longer than this. */
const MOST_CHARACTERS = 30_000;
const PAGING_WORD =
  /(^|_)(next|cursors?|continue|continuation|marker|bookmark|scroll|offset|after|more|paging|pagination|links?|page_(token|info)|(last|max)_(id|key|page|evaluated)|is_(last|truncated))(_|$)/;

type Fields = Record<string, unknown>;
/** Tells whether a field of this name may lead to the next page. */
type LeadsOn = (key: string) => boolean;

export interface Piece {
  body: unknown;
  /** Such as `items 1 to 32 of 100 in "data"`. */
  summary: string;
  /** Names the piece that follows. Absent on the last. */
  next?: string;
  /** Fields that wait for the last piece. */
  withheld: string[];
  /** The piece that was asked for is not of this response, so this is the first. */
  isRestarted: boolean;
}

/** One way to divide a response. */
interface Division {
  unit: string;
  length: number;
  where: string;
  /** Tells whether the response still has the same thing before a position. */
  landmark(position: number): unknown;
  slice(start: number, withheld: string[]): { body: unknown; end: number };
}

export function isPagingName(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase();
  return PAGING_WORD.test(words.replace(/[^a-z]+/g, '_'));
}

/** Undefined for a body that fits. `continueAt` is the `next` of an earlier piece. */
export function pieceOf(body: unknown, request: ApiRequest): Piece | undefined {
  if (sizeOf(body) <= MOST_CHARACTERS) return undefined;
  const { path, parameters = [], continueAt: wanted } = request;
  // A field that can be sent back in the query may be a cursor, whatever it is called.
  const leadsOn: LeadsOn = (key) =>
    isPagingName(key) || parameters.some((one) => one.in === 'query' && one.name === key);
  const { unit, length, where, landmark, slice } =
    byItems(body, leadsOn) ?? byCharacters(body, leadsOn);
  const nameOf = (position: number): string => {
    const facts = JSON.stringify([path, parameters, request.body, unit, landmark(position)]);
    return `${position}-${createHash('sha256').update(facts).digest('hex').slice(0, 6)}`;
  };
  const asked = Number.parseInt(wanted ?? '', 10);
  const start = asked > 0 && asked < length && nameOf(asked) === wanted ? asked : 0;
  const withheld: string[] = [];
  const { body: shown, end } = slice(start, withheld);
  return {
    body: shown,
    summary: `${unit} ${start + 1} to ${end} of ${length}${where}`,
    next: end < length ? nameOf(end) : undefined,
    withheld,
    isRestarted: Boolean(wanted) && start === 0,
  };
}

function sizeOf(value: unknown): number {
  return JSON.stringify(value).length;
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function listsIn(value: unknown, path: string[]): { path: string[]; list: unknown[] }[] {
  if (Array.isArray(value)) return [{ path, list: value }];
  if (!isFields(value)) return [];
  return Object.entries(value).flatMap(([key, field]) => listsIn(field, [...path, key]));
}

/** Whole items of the longest list, so that each piece is valid data. */
function byItems(body: unknown, leadsOn: LeadsOn): Division | undefined {
  const [longest] = listsIn(body, [])
    .map((found) => ({ ...found, size: sizeOf(found.list) }))
    .sort((a, b) => b.size - a.size);
  if (!longest) return undefined;
  const { path, list, size } = longest;
  const room = MOST_CHARACTERS - (sizeOf(body) - size) - '[]'.length;
  const sizes = list.map((item) => sizeOf(item) + ','.length);
  if (room <= 0 || sizes.some((one) => one > room)) return undefined;

  const rebuilt = (value: unknown, items: unknown[], withheld?: string[]): unknown => {
    if (value === list) return items;
    if (!isFields(value)) return value;
    const kept = Object.entries(value).flatMap(([key, field]) => {
      if (!withheld || !leadsOn(key) || path.includes(key)) {
        return [[key, rebuilt(field, items, withheld)]];
      }
      withheld.push(key);
      return [];
    });
    return Object.fromEntries(kept);
  };
  return {
    unit: 'items',
    length: list.length,
    where: path.length > 0 ? ` in ${JSON.stringify(path.join('.'))}` : '',
    landmark: (position) => identityOf(list[position - 1]),
    slice(start, withheld) {
      let [end, used] = [start, 0];
      for (; end < list.length && used + (sizes[end] ?? 0) <= room; end++) used += sizes[end] ?? 0;
      const items = list.slice(start, end);
      return { body: rebuilt(body, items, end < list.length ? withheld : undefined), end };
    },
  };
}

/** Not the whole item, as a counter or a signed link in it may differ on every call. */
function identityOf(item: unknown): unknown {
  if (!isFields(item)) return item;
  const { id, sid, uid, uuid, sha, key, name, ts, metadata } = item;
  return id ?? sid ?? uid ?? uuid ?? sha ?? key ?? name ?? ts ?? (metadata && identityOf(metadata));
}

function byCharacters(body: unknown, leadsOn: LeadsOn): Division {
  const text = typeof body === 'string' ? body : JSON.stringify(pagingLast(body, leadsOn));
  return {
    unit: 'characters',
    length: text.length,
    where: typeof body === 'string' ? '' : ', as JSON text',
    landmark: () => undefined,
    slice(start) {
      const cut = text.slice(start, start + MOST_CHARACTERS);
      // Half an emoji goes to the next piece.
      const shown = start + cut.length < text.length ? cut.replace(/\p{Cs}$/u, '') : cut;
      return { body: shown, end: start + shown.length };
    },
  };
}

/** Long fields first. A cursor is short, under whatever name, and so comes after the rows. */
function pagingLast(body: unknown, leadsOn: LeadsOn): unknown {
  if (!isFields(body)) return body;
  const fields = Object.entries(body).map(([key, value]) => ({
    entry: [key, value] as const,
    rank: sizeOf(value) > MOST_CHARACTERS ? 0 : 1 + Number(leadsOn(key)),
  }));
  return Object.fromEntries(fields.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry));
}
