import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { decodeEntry } from '../agents/decode.ts';
import { encodeEntry } from '../agents/encode.ts';
import { ownSignInNote } from '../agents/oauth.ts';
import { findAgent } from '../agents/registry.ts';
import type { Location } from '../agents/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { Context, Host } from '../core/host.ts';
import { declaredSecrets } from '../core/project.ts';
import { type Launch, TIMEOUT_VARIABLE } from '../core/server.ts';
import type { AnswerRecord } from '../launcher/answers.ts';
import { definitionsOf } from '../probe/tool-changes.ts';
import type { Verification } from '../probe/verify.ts';
import type { TrialCopy } from '../releases/trial.ts';
import { createRedactor } from '../secrets/redactor.ts';
import { startTrial, withAdvice } from '../sources/trial.ts';
import type { Source, Trial } from '../sources/types.ts';
import { approving } from './approved-tools.ts';
import { type EntryLaunch, launchFor } from './launch.ts';
import {
  isGoingAhead,
  type Plan,
  type ReadyRelease,
  type Step,
  withSkips,
  withSource,
} from './plan.ts';
import { isChange, type RegisterReport, type Verified } from './report.ts';
import type { Session } from './session.ts';
import type { StagedPlan } from './stage.ts';

/** Tells a server that it is only being tried, so that it can leave the user's services alone. */
const VERIFYING = { MCP_VERIFY: '1' };

export const UNVERIFIED_ADVICE = 'Pass --no-verify to register it all the same.';

export interface VerifiedPlan extends StagedPlan {
  servers: RegisterReport['servers'];
}

interface Proof {
  verified?: Verified;
  /** The agents in whose environment it fails. */
  failures: Map<Step, CodedError>;
  /** The other steps, each recording the tools that its entry has. */
  approved?: Map<Step, Step>;
  notes: string[];
  answers?: Map<string, AnswerRecord>;
  copy?: TrialCopy;
}

/** Tries each server as its agents will start it, and skips it for those where it fails. */
export async function verify(
  { plan, release }: StagedPlan,
  sources: Source[],
  { context }: Session,
): Promise<VerifiedPlan> {
  const stepsByName = new Map(
    groupBy(plan.steps.filter(isGoingAhead), ({ result }) => result.name).map((steps) => [
      steps[0].result.name,
      steps,
    ]),
  );
  const proofs = new Map<string, Proof>();
  for (const source of sources) {
    const steps = stepsByName.get(source.name);
    if (steps)
      proofs.set(
        source.name,
        earlierProof(plan, steps) ?? (await prove(source, steps, release, context)),
      );
  }
  const all = [...proofs.values()];
  const steps = plan.steps.map((step) => proofs.get(step.result.name)?.approved?.get(step) ?? step);
  const passed = withSkips({ ...plan, steps }, (step) =>
    proofs.get(step.result.name)?.failures.get(step),
  );
  return {
    plan: {
      ...withSource(passed, (name) => ({ tools: proofs.get(name)?.verified?.tools })),
      answers: new Map(all.flatMap(({ answers = [] }) => [...answers])),
      notes: [...plan.notes, ...all.flatMap(({ notes }) => notes)],
    },
    release: release && { ...release, copy: all[0]?.copy },
    servers: sources.map(({ name }) => ({ name, verified: proofs.get(name)?.verified })),
  };
}

/** The same release under the same entries has answered before, and trying it again takes a copy. */
function earlierProof({ deploy }: Plan, steps: Step[]): Proof | undefined {
  if (!deploy?.tools || steps.some(({ result }) => isChange(result))) return undefined;
  return {
    verified: { status: 'connected', tools: deploy.tools, earlier: true },
    failures: new Map(),
    notes: [],
  };
}

async function prove(
  source: Source,
  steps: Step[],
  release: ReadyRelease | undefined,
  context: Context,
): Promise<Proof> {
  let trial: Trial | undefined;
  try {
    trial = await startTrial(source, release?.staged, context, VERIFYING);
    const proof = await tryEach(source, steps, trial, context);
    const failures = [...proof.failures];
    // A swap would break the copy that such an agent already runs.
    const [, fatal] =
      failures.find(([step]) => !proof.verified || (release && step.trial?.isUpdate)) ?? [];
    if (fatal) throw fatal;
    return { ...proof, copy: trial.copy };
  } catch (cause) {
    const error = expected(cause);
    return { failures: new Map(steps.map((step) => [step, error])), notes: [] };
  } finally {
    trial?.stop();
  }
}

/** Once for each way that the agents start it, and one at a time, as a server may hold a port. */
async function tryEach(
  source: Source,
  steps: Step[],
  trial: Trial,
  context: Context,
): Promise<Proof> {
  const { name } = source;
  const { host } = context;
  const { requireWorking } = await import('../probe/verify.ts');
  const tried = new Map<string, Verification | CodedError>();
  const proof: Proof = { failures: new Map(), approved: new Map(), notes: [] };
  let hasSignIn = false;
  for (const step of steps) {
    const agent = findAgent(step.result.agent);
    const {
      launch,
      unset,
      unresolved,
      context: behind,
    } = await trialLaunch(step, source, trial, host);
    if (unresolved.length > 0) {
      proof.notes.push(`Not verified for ${agent.name}, which alone can fill in ${unresolved[0]}.`);
      continue;
    }
    if (tried.size === 0) context.onProgress?.(`Verifying ${name}`);
    const key = JSON.stringify(launch, (field, value) =>
      field === TIMEOUT_VARIABLE ? undefined : value,
    );
    const redactor = createRedactor(step.trial?.written, {
      env: host.env,
      declared: declaredSecrets(source.variables),
    });
    const outcome =
      tried.get(key) ??
      (await requireWorking(launch, context, {
        name,
        timeoutMs: step.trial?.startupTimeoutMs,
        redactor,
      }).catch((cause) => explained(expected(cause), unset, trial)));
    tried.set(key, outcome);

    if (outcome instanceof CodedError) {
      // The others would each wait as long.
      if (outcome.code === 'no-reply' && !proof.verified) throw outcome;
      proof.failures.set(step, outcome);
      continue;
    }
    const status = outcome.status === 'needs-sign-in' ? outcome.status : 'connected';
    proof.verified ??= {
      status,
      tools: outcome.tools.map((tool) => tool.name),
      startupMs: outcome.startupMs,
    };
    if (status === 'connected') {
      const definitions = definitionsOf(outcome.tools, redactor.forLaunch(launch));
      const approved = approving(step, definitions, source, host);
      proof.approved?.set(step, approved.step);
      proof.verified.changes ??= approved.changes;
    }
    const { launched } = step.trial ?? {};
    if (
      launched?.spec.lazy &&
      behind &&
      status === 'connected' &&
      !proof.answers?.has(launched.fingerprint)
    ) {
      const { recordAnswers } = await import('../launcher/record-answers.ts');
      const record = await recordAnswers(launch, launched.spec, behind, { ...context, ...outcome });
      proof.answers = new Map(proof.answers).set(launched.fingerprint, record);
    }
    const needsSignIn = status === 'needs-sign-in';
    hasSignIn ||= 'signIn' in launch && Boolean(launch.signIn?.given().length);
    const findings = outcome.findings.map(({ message, hint }) => `${message} ${hint}`);
    proof.notes.push(
      ...unset.map(unsetNote),
      ...(needsSignIn ? [`To sign in, run mcp-install login ${name}`] : findings),
      ...((needsSignIn || hasSignIn) && !launched ? [ownSignInNote(agent, name)] : []),
    );
  }
  return proof;
}

async function trialLaunch(
  step: Step,
  source: Source,
  trial: Trial,
  host: Host,
): Promise<EntryLaunch> {
  const location = step.location as Location;
  const { entry = {}, launched } = step.trial ?? {};
  const spec = launched?.spec ?? decodeEntry(location.agent, entry) ?? source.spec;
  // A URL's reference may be the trial's to fill in. A program's paths are known once they are filled in.
  const adapted = spec.transport === 'stdio' ? spec : trial.adapt(spec);
  const tried = launched ? entry : encodeEntry(location, source.name, adapted, host, entry).entry;
  const behind = launched && { ...launched, spec: adapted };
  const found = (await launchFor(location, source.name, tried, behind, host)) as EntryLaunch;
  if (found.launch.transport !== 'stdio') return found;
  const launch = trial.adapt(found.launch) as Launch;
  if (launch.transport !== 'stdio') return { ...found, launch };
  // An agent may start servers beside its file, whose folder this entry is the first to need.
  const isYetToBe = launch.cwd === dirname(location.file.path) && !existsSync(launch.cwd);
  const cwd = isYetToBe ? host.home : launch.cwd;
  return { ...found, launch: { ...launch, cwd, env: { ...launch.env, ...VERIFYING } } };
}

function explained(error: CodedError, unset: string[], { advice }: Trial): CodedError {
  return withAdvice(error, ...unset.map(unsetNote), advice, UNVERIFIED_ADVICE);
}

function unsetNote(variable: string): string {
  return `${variable} is not set here: export it where your agents start.`;
}
