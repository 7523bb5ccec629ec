import { apiError } from './errors.ts';
import type { ApiResult } from './types.ts';

const SHOWN_OF_ERROR = 2000;
/** Statuses that may pass, and that leave open whether the request was carried out. */
const PASSING = /^(408|5(?!01|05|10|11)\d\d)$/;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
/** Waiting does not mend a certificate. */
const LASTING = /CERT|TLS|SSL|SIGNATURE/;
const MAY_HAVE_RUN = ' It may have taken effect: check that before you send it again.';

/** What is known of a request that was sent. */
export interface Attempt {
  method: string;
  path: string;
  repeatable: boolean;
  /** Such as `GET /receipt`. The answer is then that of this later request, not of the first. */
  redirectedTo?: string;
}

/** A 200 after a redirect may come from a sign-in page, so it does not prove a write. */
export function redirectNote({ method, path, redirectedTo }: Attempt): string | undefined {
  if (!redirectedTo) return undefined;
  const caution = redirectedTo.startsWith(method) ? '' : ' Check that the request took effect.';
  return `${method} ${path} was redirected, and this is the answer to ${redirectedTo}.${caution}`;
}

function labelOf({ method, path, redirectedTo }: Attempt): string {
  return `${method} ${path}${redirectedTo ? `, redirected to ${redirectedTo},` : ''}`;
}

export function unreachable(attempt: Attempt, error: unknown, baseUrlVariable: string): Error {
  const { method, path, repeatable, redirectedTo } = attempt;
  const reason = ((error as Error).cause as NodeJS.ErrnoException)?.code ?? 'network error';
  const isSafe = repeatable || (NEVER_CONNECTED.test(reason) && !redirectedTo);
  return apiError(
    'API_UNREACHABLE',
    `${labelOf(attempt)} got no whole answer (${reason}). Check the network and ${baseUrlVariable}.` +
      (isSafe ? '' : MAY_HAVE_RUN),
    { retryable: isSafe && !LASTING.test(reason), details: { method, path } },
  );
}

export function refused(attempt: Attempt, { status, headers, body }: ApiResult): Error {
  const { method, path, repeatable, redirectedTo } = attempt;
  const details = { method, path, status };
  const answered = `${labelOf(attempt)} failed with status ${status}`;
  if (status < 400) {
    const message =
      `${answered}, a redirect to ${headers.location ?? 'nowhere'} that is not followed: ` +
      "it leaves the API's origin, loops, or could repeat a write.";
    return apiError(
      'API_REDIRECT',
      message + (method === 'GET' && repeatable ? '' : MAY_HAVE_RUN),
      { details },
    );
  }
  const isPassing = PASSING.test(String(status));
  const isSafe = repeatable || !(isPassing || redirectedTo);
  const wait = headers['retry-after'] ? ` (retry after: ${headers['retry-after']})` : '';
  const said = (typeof body === 'string' ? body : JSON.stringify(body ?? undefined)) ?? 'no body';
  const shown = said.length > SHOWN_OF_ERROR ? `${said.slice(0, SHOWN_OF_ERROR)}… (cut)` : said;
  return apiError('API_ERROR', `${answered}${wait}: ${shown}${isSafe ? '' : MAY_HAVE_RUN}`, {
    retryable: isSafe && (isPassing || status === 429),
    details,
  });
}
