import { join } from 'node:path';
import { withCommandSplit } from '../agents/copy.ts';
import { decodeEntry } from '../agents/decode.ts';
import { encodeEntry, withFittedTimeout } from '../agents/encode.ts';
import { bodyOf } from '../agents/fields.ts';
import { fitServer } from '../agents/fit.ts';
import { mapId } from '../agents/locations.ts';
import { leftToProgram } from '../agents/mcp-remote.ts';
import { NEEDED, unreadFields } from '../agents/other-fields.ts';
import { mayBeCommitted } from '../agents/project-file.ts';
import { isSameValue, specialText, verbatimPieces } from '../agents/syntax.ts';
import { mapTexts } from '../agents/texts.ts';
import { withoutServer } from '../agents/transport.ts';
import type { Agent, Location } from '../agents/types.ts';
import type { JsonObject } from '../config/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import { sha256 } from '../core/hash.ts';
import type { Host } from '../core/host.ts';
import { type ServerSpec, secretKeysOf, valuesIn, WORKSPACE_VARIABLE } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import { referencesIn, type Value } from '../core/values.ts';
import { launcherFolder } from '../releases/layout.ts';
import { checkSecretPlaces } from '../secrets/placement.ts';
import { lastingNode } from '../sources/lasting-paths.ts';
import { type Installations, projectOfLocation, stateEdit } from '../state/installations.ts';
import {
  LAUNCHER_FILE,
  launcherArguments,
  ownVariables,
  serverBehind,
  variablesUsedBy,
} from '../state/launched.ts';
import { behaviourOf } from '../state/trust.ts';
import type { Launched } from '../state/types.ts';
import { existsAsFile } from '../system/programs.ts';
import { type Base, merged, remainder } from './kept-settings.ts';
import { launcherReasons, type Reason } from './launcher-reasons.ts';
import { networkVariables } from './network-variables.ts';
import type { Session } from './session.ts';

export interface WrittenServer {
  entry: JsonObject;
  /** What is to be stored, if the entry runs the launcher. */
  launched?: Launched;
  notes: string[];
}

/** As `encodeEntry`, but through the launcher where the agent cannot do what the server asks. */
export function writeServer(
  location: Location,
  name: string,
  spec: ServerSpec,
  base: Base,
  session: Session,
): WrittenServer {
  const { agent } = location;
  const { host } = session;
  if (launcherArguments(spec)) throw launcherIsNoServer(name);
  const entry = remainder(agent, base, spec);
  const whole = base.isWhole ? spec : merged(base, spec);
  const reasons = launcherReasons(location, whole, name);
  if (reasons.length === 0 && !base.launched) {
    return encodeEntry(location, name, spec, host, entry);
  }
  const own = decodeEntry(agent, entry);
  // An agent's own entry for a URL has no variables.
  const isOwnUrl = reasons.length === 0 && whole.transport !== 'stdio';
  const staying = isOwnUrl ? [] : stayingVariables(agent, own, base.launched, whole);
  const cleared = withoutServer(agent.dialect, entry, staying);
  // An agent may heed these although we do not know it to, so they go only if the server has its own.
  for (const field of ['cwd', 'envFile'] as const) {
    const value = bodyOf(agent.dialect, entry)[field];
    const isUnread = !agent.dialect[field] && whole.transport === 'stdio' && !whole[field];
    if (value && isUnread) bodyOf(agent.dialect, cleared)[field] = value;
  }
  const server = without(whole, staying);
  if (reasons.length === 0) {
    try {
      return encodeEntry(location, name, server, host, cleared);
    } catch (error) {
      if (expected(error).code !== 'no-references') throw error;
      // The launcher has been filling in variables that the agent cannot, so it must stay.
      return writeServer(location, name, { ...spec, expands: true }, base, session);
    }
  }

  if (secretKeysOf(server).length > 0) checkSecretPlaces(name, server);
  // Reasons that hold for every agent make one note for them all.
  const common = reasons.filter(({ dependsOnAgent }) => !dependsOnAgent);
  const why = listOf((common.length > 0 ? common : reasons).map(({ what }) => what));
  if (!base.launched) refuseIfShared(location, name, why, host);
  if (base.old && !base.launched) refuseAgentsOwn(agent, name, entry, base.old, server);
  const id = idFor(location, name, base, session);
  const behaviour = [
    name,
    projectOfLocation(location),
    behaviourOf({ ...server, tools: undefined }),
  ];
  const fingerprint = sha256().update(JSON.stringify(behaviour)).digest('hex').slice(0, 20);
  const launched = {
    id,
    agent: agent.id,
    spec: stored(agent, leftToProgram(withCommandSplit(server)), reasons),
    fingerprint,
  };
  const node = base.launched && own?.transport === 'stdio' ? own.command : '';
  const { timeoutMs, startupTimeoutMs } = spec;
  const network = networkVariables(location, server, staying, host);
  const outer: ServerSpec = {
    transport: 'stdio',
    command: typeof node === 'string' && existsAsFile(node) ? node : lastingNode(host),
    args: [join(launcherFolder(host), LAUNCHER_FILE), name, id],
    env: { ...network.env, ...passedVariables(agent, launched.spec) },
    ...{ timeoutMs, startupTimeoutMs, folderVariables: server.folderVariables },
    tools: launched.spec.tools ? undefined : whole.tools,
  };
  const encoded = encodeEntry(location, name, fitServer(location, outer, host).spec, host, cleared);
  const where = common.length > 0 ? '' : ` in ${agent.name}`;
  const note = `${name} runs through the launcher${where}, ${why}.`;
  return { entry: encoded.entry, launched, notes: [...encoded.notes, note, ...network.notes] };
}

/** The server that the written entry stands for. */
export function serverWritten(
  agent: Agent,
  { entry, launched }: WrittenServer,
): ServerSpec | undefined {
  const own = decodeEntry(agent, entry);
  return own && serverBehind(own, launched);
}

const SALTS = new WeakMap<Installations, string>();

/** An update keeps its id, so that a running agent can go on starting the server. */
function idFor(
  location: Location,
  name: string,
  { launched }: Base,
  { installations }: Session,
): string {
  if (launched && launched === installations.valueAt(stateEdit(location, name, 'launched')))
    return launched.id;
  // Agents that share a file must come to one id.
  const salt = SALTS.get(installations) ?? crypto.randomUUID();
  SALTS.set(installations, salt);
  return sha256()
    .update(salt + mapId(location) + name)
    .digest('hex')
    .slice(0, 20);
}

/** The variables that stay in the entry: those added to a launcher's by hand, or only its agent's to fill in. */
function stayingVariables(
  agent: Agent,
  own: ServerSpec | undefined,
  launched: Launched | undefined,
  spec: ServerSpec,
): string[] {
  if (own?.transport !== 'stdio') return [];
  const verbatim = verbatimPieces(agent, own);
  const candidates = launched
    ? Object.entries(ownVariables(own, launched))
    : Object.entries(own.env).filter(([, value]) => specialText(agent, 'env', value, verbatim));
  const isUnchanged = ([name, value]: [string, Value]): boolean =>
    spec.transport === 'stdio'
      ? name in spec.env && isSameValue(spec.env[name] as Value, value)
      : Boolean(launched);
  return candidates.filter(isUnchanged).map(([name]) => name);
}

function without(spec: ServerSpec, variables: string[]): ServerSpec {
  if (spec.transport !== 'stdio') return spec;
  const rest = Object.entries(spec.env).filter(([name]) => !variables.includes(name));
  return { ...spec, env: Object.fromEntries(rest) };
}

/** Timeouts stay in the entry, and so does a tool filter that the agent can apply. */
function stored(agent: Agent, server: ServerSpec, reasons: Reason[]): ServerSpec {
  const fitted = server.transport === 'stdio' ? withFittedTimeout(agent, server) : server;
  const { timeoutMs, startupTimeoutMs, tools, ...rest } = { ...server, ...fitted };
  const filters = reasons.some(({ id }) => id === 'tools');
  const fields = Object.entries({ ...rest, ...(filters && { tools }) });
  return Object.fromEntries(fields.filter(([, value]) => value)) as unknown as ServerSpec;
}

/** What the agent must hand the launcher, for it to fill in the server's references. */
function passedVariables(agent: Agent, spec: ServerSpec): Record<string, Value> {
  const references = valuesIn(spec).flatMap(referencesIn);
  const isOptional = (variable: string): boolean =>
    references.every((it) => it.variable !== variable || it.fallback !== undefined);
  const passed = (agent.inherits === 'all' ? [] : variablesUsedBy(spec)).map((variable) => [
    variable,
    [isOptional(variable) ? { variable, fallback: '' } : { variable }],
  ]);
  const folder = spec.folderVariables && { [WORKSPACE_VARIABLE]: `\${workspaceFolder}` };
  return { ...Object.fromEntries(passed), ...folder };
}

/** A copy would borrow the other entry's server and secrets, and break when that entry goes. */
function launcherIsNoServer(name: string): CodedError {
  return new CodedError('launcher-entry', `${name} is an entry of the launcher, not a server.`, {
    hint: "Register the server's own source, or copy it between agents with mcp-install sync.",
  });
}

function refuseIfShared(location: Location, name: string, why: string, host: Host): void {
  if (location.personal || !mayBeCommitted(location, host)) return;
  const message = `${name} needs the launcher ${why}, and ${location.file.path} could be committed.`;
  throw new CodedError('launcher-in-project', message, {
    hint: "The launcher's path is yours alone. Run mcp-install setup for a project's servers, or register it with --scope local or user.",
  });
}

/** An entry that relies on something which its agent does for it would break behind the launcher. */
function refuseAgentsOwn(
  agent: Agent,
  name: string,
  entry: JsonObject,
  old: ServerSpec,
  spec: ServerSpec,
): void {
  const [verbatim, had] = [verbatimPieces(agent, old), valuesIn(old)];
  let relied = unreadFields(agent, entry, old).find((field) => NEEDED.test(field));
  mapTexts(spec, (value, place) => {
    if (had.some((it) => isSameValue(it, value)))
      relied ??= specialText(agent, place, value, verbatim);
  });
  if (!relied) return;
  const message = `${name} needs the launcher, which cannot do what ${agent.name} does for ${relied}.`;
  throw new CodedError('agent-only-field', message, {
    hint: 'Take that out of the entry first, or leave this agent out.',
  });
}
