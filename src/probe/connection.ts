import manifest from '../../package.json' with { type: 'json' };
import { itemsOf } from '../core/objects.ts';
import { asFailure, errorFinding, ProbeFailure } from './findings.ts';
import {
  type Era,
  type Fields,
  fieldsOf,
  type Identity,
  LEGACY_VERSIONS,
  META,
  MODERN_VERSION,
  stringOf,
} from './protocol.ts';
import { describeError, type Reply } from './replies.ts';
import type { RequestOptions, Session } from './session.ts';
import { within } from './within.ts';

const CLIENT = { name: 'mcp-install', version: manifest.version };
const MODERN_META = {
  [`${META}protocolVersion`]: MODERN_VERSION,
  [`${META}clientInfo`]: CLIENT,
};
const ACKNOWLEDGE_MS = 2000;
const OVERTAKE_MS = 150;

/** A session that has agreed on an era. */
export interface Connection {
  session: Session;
  era: Era;
  protocolVersion: string;
  identity?: Identity;
  instructions?: string;
  capabilities: Fields;
  /** The reply that opened it. */
  handshake: Fields;
}

function capabilitiesOf({ questions }: Session): Fields {
  return questions ? { elicitation: { form: {}, url: {} } } : {};
}

export function ask(
  { session, era }: Pick<Connection, 'session' | 'era'>,
  method: string,
  params: Fields = {},
  options: RequestOptions = {},
): Promise<Reply> {
  if (era === 'legacy') return session.request(method, params, options);
  const headers = { 'mcp-protocol-version': MODERN_VERSION, 'mcp-method': method };
  return session.request(
    method,
    {
      ...params,
      _meta: { ...MODERN_META, [`${META}clientCapabilities`]: capabilitiesOf(session) },
    },
    { ...options, headers: { ...headers, ...options.headers } },
  );
}

/**
 * Opens with `initialize`, which a modern server at worst refuses. The other way round is not
 * safe: some older servers hang or exit on a method that they do not know.
 */
export async function connect(session: Session): Promise<Connection> {
  try {
    return await initialize(session);
  } catch (error) {
    if (asFailure(error).reason !== 'refused') throw error;
    const modern = await within(ACKNOWLEDGE_MS * 2, discover(session).catch(asFailure));
    if (!modern || modern instanceof ProbeFailure) throw error;
    return modern;
  }
}

/** Over HTTP, a call is made in the modern era where it can be: only that has header parameters. */
export async function connectForCalls(session: Session): Promise<Connection> {
  const connection = await connect(session);
  if (connection.era === 'modern' || session.launch.transport !== 'http') return connection;
  const modern = await discoverWithDeadline(session).catch(asFailure);
  return modern instanceof ProbeFailure ? connection : modern;
}

/**
 * Opens the modern era of a server that is known to start. One that ignores `server/discover`
 * is recognised by a legacy reply to a later request, or by no reply before the deadline.
 */
export async function discoverWithDeadline(session: Session, startupMs = 0): Promise<Connection> {
  const discovery = discover(session);
  const prompt = await within(startupMs + OVERTAKE_MS, discovery);
  if (prompt) return prompt;
  const overtaken = ask({ session, era: 'modern' }, 'tools/list').then(
    ({ result }) => (result?.resultType ? discovery : within(OVERTAKE_MS, discovery)),
    () => discovery,
  );
  const deadlineMs = startupMs * 4 + ACKNOWLEDGE_MS;
  const connection = await within(deadlineMs, Promise.race([discovery, overtaken]));
  if (connection) return connection;
  const message = 'The server did not answer server/discover.';
  throw new ProbeFailure(errorFinding('no-reply', message, 'Answer every request.'), 'silent');
}

export async function initialize(session: Session): Promise<Connection> {
  const params = {
    protocolVersion: LEGACY_VERSIONS[0],
    capabilities: capabilitiesOf(session),
    clientInfo: CLIENT,
  };
  const result = accepted(session, 'initialize', await session.request('initialize', params));
  const protocolVersion = stringOf(result.protocolVersion);
  if (![...LEGACY_VERSIONS, '2024-10-07'].includes(protocolVersion)) {
    const message = 'The reply to initialize names no protocol version that agents know.';
    const hint = `Set "protocolVersion" to the client's, or else to ${LEGACY_VERSIONS[0]}.`;
    const evidence = [JSON.stringify(result)];
    throw new ProbeFailure(errorFinding('bad-result', message, hint, evidence), 'refused');
  }
  session.headers = { 'mcp-protocol-version': protocolVersion };
  await within(ACKNOWLEDGE_MS, session.notify('notifications/initialized'));
  return connectionOf({ session, era: 'legacy', protocolVersion }, result, result.serverInfo);
}

export async function discover(session: Session): Promise<Connection> {
  const reply = await ask({ session, era: 'modern' }, 'server/discover');
  const result = accepted(session, 'server/discover', reply);
  if (!itemsOf(result.supportedVersions).includes(MODERN_VERSION)) {
    const message = `The reply to server/discover does not offer ${MODERN_VERSION}.`;
    const hint = 'List it in "supportedVersions".';
    throw new ProbeFailure(errorFinding('bad-result', message, hint), 'refused');
  }
  const identity = fieldsOf(result._meta)[`${META}serverInfo`];
  return connectionOf(
    { session, era: 'modern', protocolVersion: MODERN_VERSION },
    result,
    identity,
  );
}

function accepted(session: Session, method: string, { result, error }: Reply): Fields {
  if (result) return result;
  const hint = 'Answer initialize, server/discover or both; its own error is above.';
  const evidence = [...session.stderrTail(), ...describeError(error)];
  const finding = errorFinding('start-failed', `The server refused ${method}.`, hint, evidence);
  throw new ProbeFailure(finding, 'refused');
}

function connectionOf(
  base: Pick<Connection, 'session' | 'era' | 'protocolVersion'>,
  handshake: Fields,
  serverInfo: unknown,
): Connection {
  const { name, version } = fieldsOf(serverInfo);
  return {
    ...base,
    handshake,
    identity: typeof name === 'string' ? { name, version: stringOf(version) } : undefined,
    instructions: stringOf(handshake.instructions) || undefined,
    capabilities: fieldsOf(handshake.capabilities),
  };
}
