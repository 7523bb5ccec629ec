import type { KeyPath } from '../types.ts';
import { type Block, lazily, type Positions, type Syntax } from './syntax.ts';
import type { Span, Splice } from './text.ts';

/** Below this, parsing the whole text is as quick. */
const MIN_TEXT_LENGTH = 2000;

/**
 * The parsers that give positions are slow, so in a long file they get only an excerpt: the blocks
 * around `paths`. A wrong excerpt does no harm, as every edit is checked against the whole file.
 */
export function positionsNear(
  syntax: Syntax,
  text: string,
  paths: readonly KeyPath[],
): Positions | undefined {
  const { blocksOf } = syntax;
  if (!blocksOf || text.length < MIN_TEXT_LENGTH) return undefined;
  const excerpt = lazily(() => {
    const kept = spansAround(blocksOf(text), text.length, paths);
    return {
      kept,
      parsed: syntax.parse(kept.map(({ start, end }) => text.slice(start, end)).join('')),
    };
  });
  return {
    sourceOf: (at) => excerpt().parsed.sourceOf(at),
    splicesFor(change, sources): Splice[] {
      const { kept, parsed } = excerpt();
      return parsed.splicesFor(change, sources).map((splice) => toFileOffsets(splice, kept));
    },
  };
}

/** The blocks on the paths, the last under their keys and the file's ends, with neighbours. */
function spansAround(blocks: Block[], length: number, paths: readonly KeyPath[]): Span[] {
  const tops = new Set(paths.map(([top]) => top));
  const whole = new Set(paths.filter(([, entry]) => typeof entry !== 'string').map(([top]) => top));
  const entries = new Set(paths.map(([top, entry]) => `${top}\0${entry}`));
  const isWanted = (index: number): boolean => {
    const block = blocks[index];
    if (!block) return true;
    const { top, entry } = block;
    if (!tops.has(top)) return false;
    return (
      entry === undefined ||
      whole.has(top) ||
      entries.has(`${top}\0${entry}`) ||
      blocks[index + 1]?.top !== top
    );
  };
  // In YAML an entry's lines make sense only under their own top-level key.
  const heads = new Map(
    blocks.flatMap(({ top, entry }, index) => (entry === undefined ? [[top, index] as const] : [])),
  );
  const chosen = new Set<number>();
  blocks.forEach(({ top }, index) => {
    if ([index - 1, index, index + 1].some(isWanted))
      chosen.add(heads.get(top) ?? index).add(index);
  });

  const spans = [{ start: 0, end: blocks[0]?.start ?? length }];
  blocks.forEach(({ start }, index) => {
    if (!chosen.has(index)) return;
    const end = blocks[index + 1]?.start ?? length;
    const last = spans.at(-1) as Span;
    if (last.end === start) last.end = end;
    else spans.push({ start, end });
  });
  return spans;
}

function toFileOffsets(splice: Splice, kept: Span[]): Splice {
  let before = 0;
  for (const { start, end } of kept) {
    const shift = start - before;
    before += end - start;
    if (splice.end > before) continue;
    if (splice.start + shift < start) break;
    return { ...splice, start: splice.start + shift, end: splice.end + shift };
  }
  throw new Error('The edit reaches beyond the excerpt.');
}
