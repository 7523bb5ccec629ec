import { textOf } from './description.ts';

/** One line of at most `limit` characters, with nothing in it that a reader cannot see. */
export function prose(value: unknown, limit: number): string {
  const text = textOf(value)
    .slice(0, limit * 4)
    .replace(/<\/?(p|br|ul|ol|li)\s*\/?>/gi, ' ')
    .replace(/<\/?(a|b|code|em|strong)( [^<>]*)?>/gi, '')
    .replace(/\s+/g, ' ')
    .replace(/[\p{C}\p{Default_Ignorable_Code_Point}]/gu, '')
    .trim();
  if (text.length <= limit) return text;
  const start = text.slice(0, limit - 1).replace(/\p{Cs}$/u, '');
  const sentenceEnd = start.lastIndexOf('. ');
  return sentenceEnd > limit / 3 ? start.slice(0, sentenceEnd + 1) : `${start}…`;
}

/** Joins the parts that have text, ending each as a sentence. */
export function sentences(...parts: (string | false | undefined)[]): string {
  return parts
    .filter((part) => typeof part === 'string' && part !== '')
    .map((part) => (/[.!?…。]$/.test(part as string) ? part : `${part}.`))
    .join(' ');
}

/** Hands out names that differ, numbering the later ones. */
export function uniqueNames(limit: number, taken: Iterable<string> = []): (name: string) => string {
  const used = new Set(taken);
  const counts = new Map<string, number>();
  return (wanted) => {
    let name = wanted;
    while (used.has(name)) {
      const count = (counts.get(wanted) ?? 1) + 1;
      counts.set(wanted, count);
      name = `${wanted.slice(0, limit - `_${count}`.length).replace(/_$/, '')}_${count}`;
    }
    used.add(name);
    return name;
  };
}
