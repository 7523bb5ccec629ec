import { labelOf, type Operation, type Operations } from './operations.ts';

const PAGE_SIZE = 10;
const MOST_QUERY_WORDS = 30;
const FILLER = new Set('a an the of for to in on by with from and or my all is this'.split(' '));
/** APIs and people name the same few actions in different words. */
const ACTIONS: Record<string, string> = {
  retrieve: 'get',
  fetch: 'get',
  read: 'get',
  show: 'get',
  post: 'create',
  add: 'create',
  new: 'create',
  patch: 'update',
  edit: 'update',
  change: 'update',
  modify: 'update',
  remove: 'delete',
};

export interface Found {
  total: number;
  operations: { name: string; request: string; title: string; readOnly: boolean }[];
  note?: string;
}

/** An operation's words, by where they stand. */
interface Entry {
  operation: Operation;
  title: Set<string>;
  address: Set<string>;
  description: Set<string>;
}

const indexes = new WeakMap<Operation[], Entry[]>();

/** The operations that best match some words, a page at a time. With no words, all of them. */
export async function findOperations(
  operations: Operations,
  { query = '', offset = 0 }: { query?: string; offset?: number },
): Promise<Found> {
  const all = await operations.all();
  const words = [...wordsOf(query)].slice(0, MOST_QUERY_WORDS);
  const matches = words.length > 0 ? ranked(all, words) : all;
  const end = offset + PAGE_SIZE;
  const shown = matches.slice(offset, end).map((operation) => {
    const { name, title, readOnly } = operation;
    return { name, request: labelOf(operation), title, readOnly };
  });
  const found = { total: matches.length, operations: shown };
  if (end < matches.length) return { ...found, note: `For more, give the offset ${end}.` };
  return matches.length > 0 ? found : { ...found, note: 'Try other words, or none to list all.' };
}

function ranked(all: Operation[], words: string[]): Operation[] {
  const entries = indexes.get(all) ?? all.map(entryFor);
  indexes.set(all, entries);
  const weightOf = ({ title, address, description }: Entry, word: string): number =>
    Math.max(title.has(word) ? 3 : 0, address.has(word) ? 2.5 : 0, description.has(word) ? 1 : 0);
  // A word that few operations have says the most.
  const rarities = words.map((word) => {
    const count = entries.filter((entry) => weightOf(entry, word) > 0).length;
    return { word, rarity: Math.log(1 + entries.length / (1 + count)) };
  });
  const scoreOf = (entry: Entry): number => {
    const sum = rarities.reduce((total, one) => total + one.rarity * weightOf(entry, one.word), 0);
    // Of two that match alike, the one that is about little else is meant.
    const others = [...entry.title, ...entry.address].filter((word) => !words.includes(word));
    return sum / (1 + others.length / 25);
  };
  return entries
    .map((entry) => ({ operation: entry.operation, score: scoreOf(entry) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ operation }) => operation);
}

function entryFor(operation: Operation): Entry {
  const { name, title, description, tags } = operation;
  return {
    operation,
    title: wordsOf(title),
    address: wordsOf([name, labelOf(operation), ...tags].join(' ')),
    description: wordsOf(description),
  };
}

function wordsOf(text: string): Set<string> {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').toLowerCase();
  // Chinese and Japanese have no spaces, so each character counts as a word.
  const words = spaced.match(/\p{Ideographic}|(?:(?!\p{Ideographic})[\p{L}\p{N}])+/gu) ?? [];
  return new Set(words.filter((word) => !FILLER.has(word)).map(stemOf));
}

function stemOf(word: string): string {
  const singular = word.replace(/ies$/, 'y').replace(/(?<=[^s])s$/, '');
  const usual = Object.hasOwn(ACTIONS, singular) ? String(ACTIONS[singular]) : singular;
  return usual.replace(/(?<=.{3})(e|ed|ing)$/, '');
}
