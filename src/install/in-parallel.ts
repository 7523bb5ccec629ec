import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { Context } from '../core/host.ts';
import { listOf } from '../core/text.ts';

export const MOST_INSTALLS = 4;

/**
 * Works on several servers at a time, under one line of progress, and puts their questions one by
 * one. It ends only when all the work has, even if some is cancelled.
 */
export async function inParallel<Server extends { name: string }, Result>(
  servers: Server[],
  { verb, most }: { verb: string; most: number },
  context: Context,
  work: (server: Server, context: Context) => Promise<Result>,
): Promise<Result[]> {
  const [only] = servers;
  if (only && servers.length === 1) return [await work(only, context)];

  const [limit, questions] = [pLimit(most), pLimit(1)];
  const waiting = new Set(servers);
  function showProgress(): void {
    if (waiting.size === 0 || questions.activeCount > 0) return;
    const names = listOf(
      [...waiting].map(({ name }) => name),
      3,
    );
    context.onProgress?.(
      `${verb} ${names} (${servers.length - waiting.size} of ${servers.length} done)`,
    );
  }
  const { confirm, ask, signal } = context;
  const shared: Context = {
    ...context,
    onProgress: undefined,
    confirm: confirm && ((question) => questions(confirm, question)),
    ask: ask && ((question, options) => questions(ask, question, options)),
  };
  if (signal) setMaxListeners(0, signal);
  showProgress();
  const outcomes = await Promise.allSettled(
    servers.map(async (server) => {
      const result = await limit(work, server, shared);
      waiting.delete(server);
      showProgress();
      return result;
    }),
  );
  return outcomes.map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}
