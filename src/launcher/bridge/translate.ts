import { setTimeout as sleep } from 'node:timers/promises';
import { applyEdits, type JSONPath, modify } from 'jsonc-parser';
import { itemsOf, mapValues } from '../../core/objects.ts';
import { asFailure, errorFinding, ProbeFailure } from '../../probe/findings.ts';
import {
  type Fields,
  fieldsOf,
  LEGACY_VERSIONS,
  META,
  MODERN_VERSION,
  stringOf,
} from '../../probe/protocol.ts';
import { Message, resultFor } from '../message.ts';
import { addressed, type Emit, isReply, isRequest, type Transport } from './transport.ts';

const MOST_ROUNDS = 20;
const RELISTEN_MS = 2000;
const LISTS = ['tools', 'prompts', 'resources'];

/** Lets an agent of the handshake era use a server that has only the modern one. */
export class Translator implements Transport {
  /** What the handshake told us, which each modern request must carry. */
  #meta: Fields = {};
  #capabilities: Fields = {};
  readonly #subscribed = new Set<string>();
  /** The server's questions that the agent has yet to answer, by the id that we gave each. */
  readonly #questions = new Map<string | undefined, (answer: Message) => void>();
  #listening?: AbortController;
  #lastId = 0;

  constructor(
    private readonly modern: Transport,
    private readonly emit: Emit,
  ) {}

  /** The reply to `initialize`, or undefined if the server is not a modern one either. */
  async open(initialize: Message, signal?: AbortSignal): Promise<Message | undefined> {
    const { protocolVersion, capabilities = {}, clientInfo } = initialize.params;
    this.#meta = {
      [`${META}protocolVersion`]: MODERN_VERSION,
      [`${META}clientCapabilities`]: capabilities,
      [`${META}clientInfo`]: clientInfo,
    };
    const reply = await this.modern
      .send(this.#request('server/discover'), signal)
      .catch((error) => void asFailure(error));
    const found = fieldsOf(reply?.json.result);
    if (!itemsOf(found.supportedVersions).includes(MODERN_VERSION)) return undefined;
    this.#capabilities = fieldsOf(found.capabilities);
    return resultFor(initialize, {
      protocolVersion: LEGACY_VERSIONS.find((it) => it === protocolVersion) ?? LEGACY_VERSIONS[0],
      capabilities: this.#capabilities,
      serverInfo: fieldsOf(found._meta)[`${META}serverInfo`] ?? { name: 'server', version: '' },
      instructions: found.instructions,
    });
  }

  async send(message: Message, signal?: AbortSignal): Promise<Message | undefined> {
    const { method, params } = message;
    if (isReply(message)) this.#questions.get(message.id)?.(message);
    if (method === 'notifications/initialized') void this.#listen();
    // The modern era has no notification from the client: a closed request is a cancelled one.
    if (!isRequest(message)) return undefined;

    if (method === 'logging/setLevel') this.#meta[`${META}logLevel`] = params.level;
    else if (method === 'resources/subscribe' || method === 'resources/unsubscribe') {
      this.#subscribed[method === 'resources/subscribe' ? 'add' : 'delete'](stringOf(params.uri));
      void this.#listen();
    } else if (method !== 'ping') return this.#call(message, signal);
    return resultFor(message, {});
  }

  close(): Promise<void> {
    this.#listening?.abort();
    return this.modern.close();
  }

  #request(method: string, params: Fields = {}): Message {
    return Message.of({ id: this.#newId(), method, params: { ...params, _meta: this.#meta } });
  }

  #newId(): string {
    return `bridge-${++this.#lastId}`;
  }

  /** Repeats a request for as long as the server answers it with questions. */
  async #call(asked: Message, signal?: AbortSignal): Promise<Message | undefined> {
    const meta = { ...fieldsOf(asked.params._meta), ...this.#meta };
    const first = withValue(asked, ['params', '_meta'], meta);
    for (let request = first, round = 0; round < MOST_ROUNDS; round++) {
      const reply = await this.modern.send(request, signal);
      const { resultType, inputRequests, requestState } = fieldsOf(reply?.json.result);
      if (!reply || resultType !== 'input_required')
        return reply && forLegacy(addressed(reply, asked), asked);

      const answers: Record<string, Message> = Object.create(null);
      for (const key of Object.keys(fieldsOf(inputRequests))) {
        const answer = await this.#ask(
          new Message(`${reply.textAt(['result', 'inputRequests', key])}\n`),
          signal,
        );
        if (answer.json.error) return addressed(answer, asked);
        answers[key] = answer;
      }
      request = withValue(first, ['id'], this.#newId());
      request = withValue(
        request,
        ['params', 'inputResponses'],
        mapValues(answers, ({ json }) => json.result),
      );
      request = withValue(request, ['params', 'requestState'], requestState);
    }
    const message = `The server asked for input ${MOST_ROUNDS} times in one request.`;
    throw new ProbeFailure(errorFinding('no-reply', message, 'Tell whoever runs the server.'));
  }

  async #ask(question: Message, signal?: AbortSignal): Promise<Message> {
    const id = this.#newId();
    let request = withValue(withValue(question, ['jsonrpc'], '2.0'), ['id'], id);
    const { mode, elicitationId } = question.params;
    if (mode === 'url' && !elicitationId)
      request = withValue(request, ['params', 'elicitationId'], id);
    signal?.throwIfAborted();
    return new Promise<Message>((resolve, reject) => {
      const withdraw = (): void => {
        void this.emit(
          Message.of({ method: 'notifications/cancelled', params: { requestId: id } }),
        );
        this.#questions.delete(request.id);
        reject(signal?.reason);
      };
      signal?.addEventListener('abort', withdraw);
      this.#questions.set(request.id, (answer) => {
        signal?.removeEventListener('abort', withdraw);
        this.#questions.delete(request.id);
        resolve(answer);
      });
      void this.emit(request);
    });
  }

  /** A legacy agent hears of changes without asking, so we ask for it. */
  async #listen(): Promise<void> {
    this.#listening?.abort();
    this.#listening = new AbortController();
    const { signal } = this.#listening;
    const changing = LISTS.filter((list) => fieldsOf(this.#capabilities[list]).listChanged);
    const notifications = {
      ...Object.fromEntries(changing.map((list) => [`${list}ListChanged`, true])),
      ...(this.#subscribed.size > 0 && { resourceSubscriptions: [...this.#subscribed] }),
    };
    while (!signal.aborted && Object.keys(notifications).length > 0) {
      const request = this.#request('subscriptions/listen', { notifications });
      const reply = await this.modern.send(request, signal).catch(() => undefined);
      if (reply?.json.error) return;
      await sleep(RELISTEN_MS, undefined, { signal }).catch(() => {});
    }
  }
}

/** Legacy agents refuse structured output that is no object. Its text says the same. */
function forLegacy(reply: Message, { method }: Message): Message {
  const { tools, structuredContent = {} } = fieldsOf(reply.json.result);
  if (method === 'tools/call' && fieldsOf(structuredContent) !== structuredContent)
    return withValue(reply, ['result', 'structuredContent'], undefined);
  return (method === 'tools/list' ? itemsOf(tools) : []).reduce<Message>((list, tool, at) => {
    const { outputSchema } = fieldsOf(tool);
    const isRefused = outputSchema && fieldsOf(outputSchema).type !== 'object';
    return isRefused ? withValue(list, ['result', 'tools', at, 'outputSchema'], undefined) : list;
  }, reply);
}

/** Sets or takes out one value. Parsing and writing the message again would round its big integers. */
function withValue({ text }: Message, path: JSONPath, value: unknown): Message {
  return new Message(applyEdits(text, modify(text, path, value, {})));
}
