// Decides which operations become tools of their own, and which go behind the search tools.

import { usageError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import { counted } from '../../core/text.ts';
import { DEFAULT_MAX_TOKENS, type Fitted, MOST_TOOLS, trimToFit } from './budget.ts';
import type { Earlier } from './earlier.ts';
import type { Operation } from './operations.ts';
import { groupOf } from './select.ts';
import type { ToolPlan } from './tool.ts';

export const NO_LIMIT = 0;

export interface LayoutOptions {
  /** `tools` or `search`. By default, `tools` where they fit. */
  layout?: string;
  maxTokens?: string;
  /** Lists any number of tools, untrimmed. */
  force?: boolean;
}

export interface Layout extends Fitted {
  searched: Operation[];
  /** Why the operations are not listed, where the user did not choose that. */
  reason?: string;
}

interface Request {
  chosen: Operation[];
  /** What earlier imports brought, and is refreshed where it is. */
  listed: Operation[];
  searched: Operation[];
  earlier: Earlier;
  limit: number | undefined;
  plan(operations: Operation[]): ToolPlan[];
}

/** The limit that the flags set, if any. */
export function limitIn({ layout, maxTokens, force }: LayoutOptions): number | undefined {
  if (layout !== undefined && layout !== 'tools' && layout !== 'search') {
    throw usageError('usage', `There is no layout "${layout}".`, 'Choose tools or search.');
  }
  if (maxTokens === undefined) return force ? NO_LIMIT : undefined;
  if (force) throw usageError('usage', '--force contradicts --max-tokens.', 'Keep one of them.');
  if (/^[1-9]\d{0,8}$/.test(maxTokens)) return Number(maxTokens);
  throw usageError('usage', `--max-tokens ${maxTokens} is not a count.`, 'Give one such as 30000.');
}

export function layOut(request: Request, { layout }: LayoutOptions): Layout {
  const { chosen, listed, earlier, limit = DEFAULT_MAX_TOKENS, plan } = request;
  const fitted = (operations: Operation[]): Fitted =>
    trimToFit(plan(operations), limit || Infinity);
  const bySearch = (reason?: string): Layout => ({
    ...fitted(listed),
    searched: [...new Set([...request.searched, ...chosen])],
    reason,
  });
  if (layout === 'search' || (layout === undefined && earlier.searched && limit !== NO_LIMIT))
    return bySearch();

  const all = [...new Set([...listed, ...chosen])];
  const isLimited = limit !== NO_LIMIT && all.length > listed.length;
  let problem = `${counted(all.length, 'operation')} are selected, and agents choose badly among more than ${MOST_TOOLS} tools`;
  if (!isLimited || all.length <= MOST_TOOLS) {
    const tools = fitted(all);
    if (!isLimited || tools.tokens <= limit) return { ...tools, searched: request.searched };
    problem = `${counted(tools.tools.length, 'tool')} would cost about ${counted(tools.untrimmedTokens, 'token')}, or ${counted(tools.tokens, 'token')} when trimmed, and the limit is ${counted(limit, 'token')}`;
  }
  // An API that is listed already does not change its form unasked.
  if (layout === undefined && listed.length === 0) return bySearch(problem);
  const groups = groupBy(all, groupOf)
    .slice(0, 60)
    .map((group) => `${groupOf(group[0])} (${group.length})`);
  throw usageError(
    'openapi-too-many',
    `${problem}.`,
    `Add --layout search for three tools that reach them all, narrow them with --include or --exclude, or add --max-tokens or --force. There are: ${groups.join(', ')}.`,
  );
}
