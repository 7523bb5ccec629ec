import { ProbeFailure } from '../../probe/findings.ts';
import { METHOD_NOT_FOUND } from '../../probe/protocol.ts';
import { errorFor, type Message } from '../message.ts';
import { type Emit, errorCodeOf, type Transport } from './transport.ts';

const MODERN_ERRORS: unknown[] = [-32020, -32021, -32022];

/** Brings together an agent and a server that open in different eras. */
export class EitherEra implements Transport {
  readonly #direct: Transport;
  #translator?: Transport;

  constructor(
    open: (emit: Emit) => Transport,
    private readonly emit: Emit,
  ) {
    // Only a modern agent knows of subscriptions.
    this.#direct = open((message) =>
      this.#translator && message.method?.startsWith('notifications/subscriptions/')
        ? undefined
        : emit(message),
    );
  }

  send(message: Message, signal?: AbortSignal): Promise<Message | undefined> {
    if (message.method === 'initialize') return this.#initialize(message, signal);
    if (message.method === 'server/discover') return this.#discover(message, signal);
    return (this.#translator ?? this.#direct).send(message, signal);
  }

  close(): Promise<void> {
    return (this.#translator ?? this.#direct).close();
  }

  /** A legacy server refuses in its own words. On stdio, agents fall back at "method not found". */
  async #discover(request: Message, signal?: AbortSignal): Promise<Message | undefined> {
    const reply = await this.#direct.send(request, signal).catch(asRefusal);
    const code = reply instanceof ProbeFailure ? 0 : (errorCodeOf(reply) ?? METHOD_NOT_FOUND);
    const isClear = code === METHOD_NOT_FOUND || MODERN_ERRORS.includes(code);
    return isClear ? (reply as Message) : errorFor(request, METHOD_NOT_FOUND, 'Method not found');
  }

  async #initialize(request: Message, signal?: AbortSignal): Promise<Message | undefined> {
    const reply = await this.#direct.send(request, signal).catch(asRefusal);
    if (!(reply instanceof ProbeFailure) && !reply?.json.error) return reply;
    const { Translator } = await import('./translate.ts');
    const translator = new Translator(this.#direct, this.emit);
    const translated = await translator.open(request, signal);
    if (translated) this.#translator = translator;
    else if (reply instanceof ProbeFailure) throw reply;
    return translated ?? (reply as Message);
  }
}

function asRefusal(error: unknown): ProbeFailure {
  if (error instanceof ProbeFailure && error.reason === 'refused') return error;
  throw error;
}
