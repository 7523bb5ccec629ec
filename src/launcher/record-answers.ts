import type { Launch, ServerSpec } from '../core/server.ts';
import {
  type Fields,
  LEGACY_VERSIONS,
  META,
  METHOD_NOT_FOUND,
  MODERN_VERSION,
} from '../probe/protocol.ts';
import { within } from '../probe/within.ts';
import { type AnswerRecord, type Answers, answerIn, keyOf, LISTS } from './answers.ts';
import type { LauncherContext } from './context.ts';
import { errorFor, Message, resultFor } from './message.ts';
import { openUpstream } from './open-upstream.ts';
import { messageSink } from './streams.ts';

// The probe is not used for this: it parses replies, which rounds the big integers in a schema.

const CLIENT = { name: 'mcp-install', version: '1' };
/** If a server offers this client what it offers one that can do nothing, it offers all the same. */
const EVERY_CAPABILITY = {
  roots: { listChanged: true },
  sampling: { tools: {} },
  elicitation: { form: {}, url: {} },
  extensions: { [`${META}ui`]: { mimeTypes: ['text/html;profile=mcp-app'] }, [`${META}tasks`]: {} },
};
const NO_DISCOVERY = `"error":{"code":${METHOD_NOT_FOUND},"message":"Method not found"}`;

export interface RecordOptions {
  /** How long the server took to start when it was verified. */
  startupMs?: number;
  signal?: AbortSignal;
}

/** Asks a verified server, in each protocol version that agents open with, all that a late start answers. */
export async function recordAnswers(
  launch: Launch,
  spec: ServerSpec,
  context: LauncherContext,
  { startupMs = 0, signal }: RecordOptions,
): Promise<AnswerRecord> {
  const record: AnswerRecord = {};
  const ask = (version: string, capabilities: Fields): Promise<Answers> => {
    signal?.throwIfAborted();
    return converse(launch, spec, context, { version, capabilities, waitMs: 2000 + 4 * startupMs });
  };
  let mindsCapabilities: boolean | undefined;
  // One after another, as a server may hold a port.
  for (const version of [...LEGACY_VERSIONS.slice(0, 2), MODERN_VERSION]) {
    const answers = await ask(version, {});
    const isSpoken = Boolean(answers['tools/list']);
    if (isSpoken && mindsCapabilities === undefined) {
      const other = await ask(version, EVERY_CAPABILITY);
      mindsCapabilities = JSON.stringify(other) !== JSON.stringify(answers);
    }
    const capabilities = isSpoken && mindsCapabilities ? {} : undefined;
    const era = version === MODERN_VERSION ? 'modern' : 'legacy';
    record[keyOf({ era, version, capabilities })] = answers;
  }
  return record;
}

async function converse(
  launch: Launch,
  spec: ServerSpec,
  context: LauncherContext,
  { version, capabilities, waitMs }: { version: string; capabilities: Fields; waitMs: number },
): Promise<Answers> {
  // As if it were logged, so that its stderr does not reach ours.
  const server = await openUpstream(launch, { ...spec, log: true }, context);
  server.errors?.resume();
  const waiting = new Map<string | undefined, (reply: Message) => void>();
  server.output.pipe(
    messageSink((message, send) => {
      const { method, id } = message;
      if (method === undefined) waiting.get(id)?.(message);
      else if (method === 'roots/list') send(server.input, resultFor(message, { roots: [] }));
      else if (id) send(server.input, errorFor(message, METHOD_NOT_FOUND, 'Method not found'));
    }),
  );
  const answers: Answers = {};
  const request = async (method: string, params: Fields): Promise<Message | undefined> => {
    const id = waiting.size + 1;
    const replied = new Promise<Message>((resolve) => waiting.set(`${id}`, resolve));
    server.input.write(Message.of({ id, method, params }).line);
    const reply = await within(
      waitMs,
      Promise.race([replied, server.closed.then(() => undefined)]),
    );
    if (reply) answers[method] = answerIn(reply, method, context.secrets);
    return reply;
  };

  const isModern = version === MODERN_VERSION;
  const _meta = {
    [`${META}protocolVersion`]: version,
    [`${META}clientCapabilities`]: capabilities,
    [`${META}clientInfo`]: CLIENT,
  };
  const opened = isModern
    ? await request('server/discover', { _meta })
    : await request('initialize', { protocolVersion: version, capabilities, clientInfo: CLIENT });
  // Some older servers hang or exit on it. A client takes that as it takes a refusal.
  if (isModern && !opened) answers['server/discover'] = NO_DISCOVERY;
  if (opened?.json.result) {
    if (!isModern) server.input.write(Message.of({ method: 'notifications/initialized' }).line);
    for (const method of LISTS.keys()) {
      if (!(await request(method, isModern ? { _meta } : {}))) break;
    }
  }
  server.input.end();
  server.stop();
  await server.closed;
  return answers;
}
