import { CodedError, usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { declaredSecrets } from '../core/project.ts';
import { type Launch, type ServerSpec, secretKeysOf } from '../core/server.ts';
import type { Value } from '../core/values.ts';
import type { Inventory } from '../install/inventory.ts';
import { launchFor } from '../install/launch.ts';
import type { Selection } from '../install/requests.ts';
import { checkSecretPlaces } from '../secrets/placement.ts';
import { createRedactor, type Redactor } from '../secrets/redactor.ts';
import { projectOfLocation } from '../state/installations.ts';
import { withScratch } from '../system/scratch.ts';
import { isOthersCode } from './audience.ts';
import { expandAll, launchHere, unsetIn } from './references.ts';

export interface TargetRequest extends Selection {
  /** A source or a registered name. Default: the project around the working folder. */
  target?: string;
  command?: readonly string[];
  env?: Record<string, Value>;
  headers?: Record<string, Value>;
  transport?: 'http' | 'sse';
  /** The user agrees to start or contact an entry from a project file. */
  trust?: boolean;
}

/** A server that can be reached for as long as the work on it lasts. */
export interface Target {
  launch: Launch;
  /** What it is, or would be, registered as. */
  name: string;
  /** Where it came from, for people, without credentials. */
  origin: string;
  redactor: Redactor;
  /** Variables that it refers to and that are not set. */
  unset: string[];
  /** The user only installs it, and someone else writes it. */
  isThirdParty: boolean;
  timeoutMs?: number;
  startupTimeoutMs?: number;
}

const NAME = /^[^./\\~-][^/\\:]*$/;

/** A registered name wins over a folder of that name, which `./` still reaches. */
export async function withTarget<T>(
  request: TargetRequest,
  context: Context,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const { target } = request;
  const asSource = (): Promise<T> => withScratch(context, (it) => withSource(request, it, work));
  if (target === undefined || !NAME.test(target)) return asSource();
  const { entriesNamed, notRegistered, readInventory } = await import('../install/inventory.ts');
  const inventory = await readInventory(request, context.host);
  const entries = entriesNamed(target, inventory);
  if (entries.length > 0)
    return work(await registeredTarget({ ...inventory, entries }, request, context));
  const { looksLikeSource } = await import('../sources/resolve.ts');
  if (looksLikeSource(target, context.host)) return asSource();
  throw await notRegistered(target, inventory);
}

async function registeredTarget(
  { entries, installations }: Inventory,
  request: TargetRequest,
  context: Context,
): Promise<Target> {
  const { describeEntry, permitted } = await import('./consent.ts');
  const servers = entries.flatMap(({ spec, ...rest }) => (spec ? [{ ...rest, spec }] : []));
  const inUse = servers.filter(({ state, shadowedBy }) => state === 'on' && !shadowedBy);
  const candidates = inUse.length > 0 ? inUse : servers;
  const [first] = candidates;
  if (!first) {
    throw new CodedError('bad-entry', `The entry for ${request.target} has no command or URL.`, {
      hint: 'Run mcp-install doctor to see what is wrong with it.',
    });
  }
  const [unasked] = await permitted(candidates, { host: context.host }, request.trust);
  const [chosen] = unasked ? [unasked] : await permitted([first], context);
  if (!chosen) {
    const lines = [...describeEntry(first), 'You did not register it, so it was not tried.'];
    throw new CodedError('untrusted', lines.join('\n'), {
      hint: 'Read the entry, then pass --trust to allow it.',
    });
  }

  const { name, location, entry, spec, launched } = chosen;
  const {
    launch,
    unset = [],
    unresolved = [],
  } = (await launchFor(location, name, entry, launched, context.host)) ?? {};
  const complete = launch && (await withValues(launch, request, context));
  const missing = unresolved.find((text) => JSON.stringify(complete).includes(text));
  if (!complete || missing) {
    throw new CodedError('unresolved', `Only ${location.agent.name} can fill in ${missing}.`, {
      hint: 'Give that value with -e or -H, or choose another entry with --agent.',
    });
  }
  const redactor = createRedactor(spec, { env: context.host.env });
  const source = installations.sourceOf(name, projectOfLocation(location));
  return {
    launch: complete,
    name,
    origin: `${location.agent.name}, ${location.scope} scope: ${redactor.summary()}`,
    redactor,
    unset,
    isThirdParty: isOthersCode(source?.kind, complete),
    timeoutMs: spec.timeoutMs,
    startupTimeoutMs: spec.startupTimeoutMs,
  };
}

async function withValues(
  launch: Launch,
  request: TargetRequest,
  context: Context,
): Promise<Launch> {
  const { env: variables = {}, headers = {}, command = [] } = request;
  const isLocal = launch.transport === 'stdio';
  if (Object.keys(isLocal ? headers : variables).length > 0 || (!isLocal && command.length > 0)) {
    const fits = isLocal ? 'is a command, so it takes -e' : 'is a URL, so it takes -H';
    throw usageError('usage', `${request.target} ${fits}.`, 'Leave out the other values.');
  }
  const given: ServerSpec = isLocal
    ? { transport: 'stdio', command: '', args: [...command], env: variables }
    : { transport: launch.transport, url: '', headers };
  const filled = await ownSecrets(request.target ?? '', given, context);
  const env = { ...context.host.env, ...filled };
  const secrets = [...(launch.secrets ?? []), ...Object.values(filled)];
  return isLocal
    ? {
        ...launch,
        secrets,
        args: [...launch.args, ...command],
        env: { ...launch.env, ...expandAll(variables, env) },
      }
    : { ...launch, secrets, headers: { ...launch.headers, ...expandAll(headers, env) } };
}

/** The secrets that the user's own flags name. */
async function ownSecrets(
  name: string,
  spec: ServerSpec,
  { host, signal }: Context,
): Promise<Record<string, string>> {
  checkSecretPlaces(name, spec);
  if (secretKeysOf(spec).length === 0) return {};
  return (await import('../state/secrets.ts')).secretsOfServer(spec, host, signal);
}

async function withSource<T>(
  request: TargetRequest,
  context: Context,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const { resolveSource } = await import('../sources/resolve.ts');
  const { target: source, command, env, headers, transport } = request;
  const wanted = { source, command, env, headers, transport, scope: 'user', trial: true } as const;
  const servers = await resolveSource({ ...wanted, trust: request.trust }, context);
  const [server] = servers;
  if (!server || servers.length > 1) {
    const hint = 'Run mcp-install doctor --config-file FILE to try them all.';
    throw usageError('usage', `${source} holds ${servers.length} servers.`, hint);
  }

  const { host } = context;
  const declared = declaredSecrets(server.variables);
  const secrets = await ownSecrets(server.name, server.spec, context);
  const { withTrial } = await import('../sources/trial.ts');
  return withTrial(server, context, async ({ adapt }) => {
    const spec = adapt(server.spec);
    let launch = launchHere(spec, host, secrets);
    if (launch.transport !== 'stdio') {
      const { withSignIn } = await import('../sign-in/tokens.ts');
      launch = withSignIn(launch, { name: server.name, target: launch.url }, host);
    }
    return work({
      launch,
      isThirdParty: isOthersCode(server.kind, launch),
      name: server.name,
      origin: createRedactor(server.spec, { declared }).summary(),
      redactor: createRedactor(spec, { env: host.env, declared }),
      unset: unsetIn(spec, { ...host.env, ...secrets }),
      timeoutMs: spec.timeoutMs,
    });
  });
}
