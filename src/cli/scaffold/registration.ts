import { asCodedError, CodedError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import type { RegisterRequest } from '../../install/incoming.ts';
import { registerServer } from '../../install/register.ts';
import type { Outcome } from '../command.ts';
import { registerHeadline, reportOutcome } from '../report.ts';

/** The project is complete by now, so a failure here keeps it and says how to continue. */
export async function registerProject(
  root: string,
  request: RegisterRequest,
  context: Context,
): Promise<Outcome> {
  // Project and local scope mean the new project, or the repository that it was created in.
  const inside = { ...context, host: { ...context.host, cwd: root } };
  const outcome = await registerServer({ ...request, source: root }, inside).then(
    (report) => reportOutcome(report, registerHeadline(report)),
    (error): Outcome => ({ data: {}, text: () => '', failure: asCodedError(error) }),
  );
  if (!outcome.failure) return outcome;
  const { code, message, hint, kind } = outcome.failure;
  const again = 'The project is ready, and stays: go on with mcp-install register inside it.';
  return { ...outcome, failure: new CodedError(code, message, { kind, hint: `${hint} ${again}` }) };
}
