import { decodeEntry } from '../agents/decode.ts';
import { encodeEntry } from '../agents/encode.ts';
import { type AgentLaunch, launchOf } from '../agents/launch.ts';
import { CodedError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { type Launch, TIMEOUT_VARIABLE } from '../core/server.ts';
import { requireWorking, type Verification } from '../probe/verify.ts';
import { createRedactor, type Redactor } from '../secrets/redactor.ts';
import type { Adapt } from '../sources/types.ts';
import { expected } from './apply.ts';
import type { Put } from './put.ts';
import type { Verified } from './report.ts';
import { vouchedEntry } from './vouched.ts';

export interface Proof {
  verified?: Verified;
  /** The agents in whose environment it fails, while it works in another's. */
  failures: Map<Put, CodedError>;
  notes: string[];
}

/** Tries a server once for each way its agents would start it. Throws if it works for none. */
export async function verifyPuts(puts: Put[], adapt: Adapt, context: Context): Promise<Proof> {
  const tried = new Map<string, Verification | CodedError>();
  const proof: Proof = { failures: new Map(), notes: [] };
  for (const put of puts) {
    const { name, server, agent = put.location.agent } = put;
    const { launch, unset, unresolved } = await launchFor(put, adapt, context.host);
    if (unresolved.length > 0) {
      proof.notes.push(`Not verified for ${agent.name}, which alone can fill in ${unresolved[0]}.`);
      continue;
    }
    if (tried.size === 0) context.onProgress?.(`Verifying ${name}`);
    // One at a time, as a server may hold a port or a lock.
    const outcome =
      tried.get(keyOf(launch)) ??
      (await requireWorking(launch, context, {
        name,
        timeoutMs: server.spec.startupTimeoutMs,
        redactor: redactorOf(put, context.host),
      }).catch((cause) => withAdvice(expected(cause), unset)));
    tried.set(keyOf(launch), outcome);

    if (outcome instanceof CodedError) {
      if (outcome.code === 'no-reply' && !proof.verified) throw outcome;
      proof.failures.set(put, outcome);
      continue;
    }
    const status = outcome.status === 'needs-sign-in' ? outcome.status : 'connected';
    const tools = outcome.tools.map((tool) => tool.name);
    proof.verified ??= { status, tools, startupMs: outcome.startupMs };
    proof.notes.push(
      ...unset.map(unsetNote),
      ...(status === 'needs-sign-in'
        ? [
            `To sign in, ${agent.signIn?.replaceAll('NAME', name) ?? `open ${name} in ${agent.name}`}.`,
          ]
        : outcome.findings.map(({ message, hint }) => `${message} ${hint}`)),
    );
  }
  const [failure] = proof.failures.values();
  if (failure && !proof.verified) throw failure;
  return proof;
}

async function launchFor(put: Put, adapt: Adapt, host: Host): Promise<AgentLaunch> {
  const { location, name, server } = put;
  const entry = await vouchedEntry(put, host);
  const spec = adapt(decodeEntry(location.agent, entry) ?? server.spec);
  return launchOf(
    location,
    encodeEntry(location, name, spec, host, entry).entry,
    host,
  ) as AgentLaunch;
}

/** For the entry as a whole, as an update keeps what an earlier registration gave. */
function redactorOf({ server, location, planned }: Put, host: Host): Redactor {
  const spec = decodeEntry(location.agent, planned?.entry ?? {}) ?? server.spec;
  return createRedactor(spec, { env: host.env, declared: server.declaredSecret });
}

function keyOf(launch: Launch): string {
  return JSON.stringify(launch, (key, value) => (key === TIMEOUT_VARIABLE ? undefined : value));
}

function withAdvice(error: CodedError, unset: string[]): CodedError {
  const advice = [
    error.hint,
    ...unset.map(unsetNote),
    'Pass --no-verify to register it all the same.',
  ];
  return new CodedError(error.code, error.message, { hint: advice.join(' '), cause: error });
}

function unsetNote(variable: string): string {
  return `${variable} is not set here: export it where your agents start.`;
}
