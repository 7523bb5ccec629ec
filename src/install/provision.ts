import type { CodedError } from '../core/errors.ts';
import { type DeploymentChange, deploymentOf } from '../releases/store.ts';
import type { Adapt, SourcedServer } from '../sources/types.ts';
import type { Step } from '../state/journal.ts';
import { type Applied, expected, type Run } from './apply.ts';
import type { Put } from './put.ts';
import type { Installed, RegisterRequest } from './register.ts';
import type { Verified } from './report.ts';
import { applyAsking } from './takeover.ts';

/** Rehearses the edits, so that nothing is built for an agent that would refuse it, then does it all. */
export async function provisionAndApply(
  run: Run,
  source: SourcedServer,
  puts: Put[],
  request: RegisterRequest,
): Promise<Installed> {
  const { context, journal, report } = run;
  const rehearsal = { context, report: { ...report, changes: [] } };
  const refusals = new Map<Put, CodedError>();
  for (const { operation, error } of await applyAsking(rehearsal, puts)) {
    if (error) refusals.set(operation, error);
  }
  const remaining = (): Put[] => puts.filter((put) => !refusals.has(put));
  const withRefusals = (applied: Applied<Put>[]): Applied<Put>[] =>
    puts.map(
      (operation) =>
        applied.find((one) => one.operation === operation) ?? {
          operation,
          error: refusals.get(operation),
        },
    );
  if (remaining().length === 0) return { applied: withRefusals([]) };

  let verified: Verified | undefined;
  const verify = async (adapt: Adapt): Promise<void> => {
    const { verifyPuts } = await import('./verify.ts');
    const proof = await verifyPuts(remaining(), adapt, context);
    for (const [put, error] of proof.failures) {
      // Swapping would break the copy that this agent already runs.
      if (source.deployment && put.planned?.kept) throw error;
      refusals.set(put, error);
    }
    verified = proof.verified;
    report.notes.push(...proof.notes);
  };

  // The user who gave up an entry that ran the deployed copy has answered for the copy too.
  const agreedToReplace = ({ force, planned }: Put): boolean =>
    force && planned?.old !== undefined && deploymentOf(planned.old, context.host) === source.name;
  let swap: (Step & { deployment: DeploymentChange }) | undefined;
  try {
    const { change, notes } = await source.provision(context, {
      verify: request.verify === false ? undefined : verify,
      force: request.force || remaining().some(agreedToReplace),
      beforeSwap(deployment): void {
        swap = { deployment };
        journal?.add(swap);
      },
    });
    report.notes.push(...notes);
    if (source.deployment) {
      const action = change ? 'deployed' : 'unchanged';
      report.deployments.push({ name: source.name, folder: source.deployment.folder, action });
    }
  } catch (cause) {
    if (swap) journal?.retract(swap);
    const error = expected(cause);
    for (const put of puts) refusals.set(put, refusals.get(put) ?? error);
    return { applied: withRefusals([]) };
  }
  return { applied: withRefusals(await applyAsking(run, remaining())), verified };
}
