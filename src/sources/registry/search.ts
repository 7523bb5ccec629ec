import { usageError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { sum } from '../../core/objects.ts';
import { readCatalog } from './catalog.ts';
import { registryUrl } from './client.ts';
import type { FoundServer, SearchRequest, SearchResult } from './types.ts';

/** Says only where the publisher signed in, and would make every such server a match for "github". */
const NAMESPACE = /^(io\.github|[a-z]{2,3})\./;
const NOT_A_WORD = /[^\p{L}\p{N}]+/u;
const FILLER = /^(mcp|servers?|an?|the|for|to|of|and|with)$/;

export async function searchRegistry(
  request: SearchRequest,
  context: Context,
): Promise<SearchResult> {
  const { query, limit = 20 } = request;
  if (!query.trim()) {
    const hint = 'Give a few words, as in: mcp-install search postgres';
    throw usageError('usage', 'There is nothing to search for.', hint);
  }
  if (!Number.isInteger(limit) || limit < 1)
    throw usageError('usage', 'The limit is not a count.', 'Give one such as --limit 50.');
  const registry = registryUrl(request.registry, context.host);
  const { servers, checkedAt, problem } = await readCatalog(registry, request, context);
  const found = ranked(servers, query);
  return {
    registry,
    servers: found.slice(0, limit),
    total: found.length,
    fetchedAt: new Date(checkedAt).toISOString(),
    stale: problem && { code: problem.code, message: problem.message },
  };
}

/** The servers that have every word, best first. A deprecated one follows all that are not. */
export function ranked(servers: FoundServer[], query: string): FoundServer[] {
  const typed = query.toLowerCase().trim().split(/\s+/);
  const telling = typed.filter((word) => !FILLER.test(word));
  const terms = (telling.length > 0 ? telling : typed).map((it) => it.replace(/^registry:/, ''));
  const scored = servers.flatMap((server) => {
    const score = scoreOf(server, terms);
    return score > 0 ? [{ server, score, isOld: Number(server.status === 'deprecated') }] : [];
  });
  return scored
    .sort(
      (a, b) => a.isOld - b.isOld || b.score - a.score || (a.server.name < b.server.name ? -1 : 1),
    )
    .map(({ server }) => server);
}

function scoreOf({ name, title = '', description }: FoundServer, terms: string[]): number {
  const whole = name.toLowerCase();
  const text = `${whole} ${title} ${description}`.toLowerCase();
  if (!terms.every((term) => text.includes(term))) return 0;

  const [publisher = '', own = ''] = whole.replace(NAMESPACE, '').split('/');
  const weighted = [
    [own, 4],
    [title.toLowerCase(), 2],
    [description.toLowerCase(), 1],
  ] as const;
  const scores = terms.map((term) => {
    if (/[./]/.test(term) && whole.includes(term)) return term === whole ? 100 : 10;
    // A publisher has proved that the name is theirs, which makes theirs the likeliest server.
    const byPublisher = term === publisher ? 16 : Number(publisher.includes(term));
    return byPublisher + sum(weighted.map(([field, weight]) => weight * closeness(field, term)));
  });
  if (scores.includes(0)) return 0;
  const ownWords = own.split(NOT_A_WORD).filter((word) => !FILLER.test(word));
  return sum(scores) + (ownWords.join(' ') === terms.join(' ') ? 8 : 0);
}

/** 3 for a whole word, 2 for the start of one, and 1 for any other part. */
function closeness(text: string, term: string): number {
  if (!text.includes(term)) return 0;
  const words = text.split(NOT_A_WORD);
  return words.includes(term) ? 3 : words.some((word) => word.startsWith(term)) ? 2 : 1;
}
