import type { RemoteTransport } from '../../core/server.ts';
import { connect } from '../connection.ts';
import { asFailure, errorFinding, type Finding, warningFinding } from '../findings.ts';
import { Session, type SessionOptions } from '../session.ts';
import { isLocal } from './start.ts';

/** Sent as a header, and never contacted. It also gets past a guard that looks for a prefix. */
const FOREIGN_ORIGIN = 'http://localhost.foreign.invalid';

/** Whether a page in the user's browser could open a session with a server on their machine. */
export async function exposureFindings(
  launch: RemoteTransport<string>,
  options: SessionOptions,
): Promise<Finding[]> {
  const admits = async (headers: Record<string, string>): Promise<boolean> => {
    const foreign = { ...launch, headers: { ...headers, origin: FOREIGN_ORIGIN } };
    const session = await Session.open(foreign, options);
    return connect(session)
      .then(Boolean, (error) => !asFailure(error))
      .finally(() => session.close());
  };
  if (!isLocal(launch.url) || !(await admits(launch.headers))) return [];
  const guarded = Object.keys(launch.headers).length > 0 && !(await admits({}));
  const message = guarded
    ? 'This local server accepts a foreign Origin: only its credential keeps web pages out.'
    : 'This local server accepts a foreign Origin, so a web page can call its tools.';
  const hint = 'Answer 403 when Origin is present and is not a loopback name or one that you list.';
  const evidence = [`Origin: ${FOREIGN_ORIGIN} was served`];
  return [(guarded ? warningFinding : errorFinding)('http-exposed', message, hint, evidence)];
}
