import { ignoreExpected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import type { Source } from '../sources/types.ts';
import { rehearse } from './commit.ts';
import type { RegisterRequest } from './incoming.ts';
import { confirm, isGoingAhead, type Plan } from './plan.ts';
import { planRegister } from './plan-register.ts';
import type { Session } from './session.ts';
import { stage } from './stage.ts';
import { type VerifiedPlan, verify } from './verify.ts';

/** How a package fails when a dependency has moved on without it. */
const BROKEN = /^(start-failed|install-failed|bad-result)$/;

/**
 * Confirms, stages and verifies a plan, so that only its commit is left. A package that fails is
 * tried once more, with the dependencies of its release date. `discardStage` clears up afterwards.
 */
export async function prepare(
  plan: Plan,
  sources: Source[],
  request: RegisterRequest,
  session: Session,
): Promise<VerifiedPlan> {
  const ask = askingOnce(session.context.confirm);
  async function attempt(draft: Plan, from: Source[]): Promise<VerifiedPlan> {
    // Nothing is built, or asked, for a file that would refuse the entry.
    const agreed = await confirm(await rehearse(draft, session), ask);
    const staged = await stage(agreed, from, session.context);
    if (request.verify !== false) return verify(staged, from, session);
    return { ...staged, servers: from.map(({ name }) => ({ name })) };
  }

  const first = await attempt(plan, sources);
  const [source] = sources;
  const { steps } = first.plan;
  const isBroken =
    !steps.some(isGoingAhead) && steps.some((it) => BROKEN.test(it.result.reason?.code ?? ''));
  // What has answered before fails for another reason.
  if (!source?.package || sources.length > 1 || !isBroken || plan.deploy?.tools) return first;
  const { asOfItsRelease } = await import('../sources/packages.ts');
  const dated = await asOfItsRelease(source, session.context).catch(ignoreExpected);
  if (!dated) return first;
  const replanned = await planRegister([dated], request, session);
  const second = await attempt({ ...replanned, command: plan.command }, [dated]);
  return second.plan.steps.some(isGoingAhead) ? second : first;
}

function askingOnce(ask: Context['confirm']): Context['confirm'] {
  const answers = new Map<string, boolean>();
  return async (question) => {
    if (!answers.has(question)) answers.set(question, (await ask?.(question)) ?? false);
    return answers.get(question) === true;
  };
}
