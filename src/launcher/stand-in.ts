import { isObject } from '../core/objects.ts';
import { fieldsOf, META } from '../probe/protocol.ts';
import { type AnswerFile, answerIn, type Client, HANDSHAKES, LISTS } from './answers.ts';
import type { LauncherContext } from './context.ts';
import { Message, replyTo, resultFor } from './message.ts';

export const LISTEN = 'subscriptions/listen';
export const SUBSCRIPTION = `${META}subscriptionId`;
const KINDS = [...new Set(LISTS.values())];
/** A server that has not started loses nothing by missing these, or hears them when it does. */
const CAN_WAIT = /^notifications\/(initialized|cancelled|progress|roots\/list_changed)$/;

/** Answers for a server that is not running, and remembers what that must be told when it is. */
export class StandIn {
  initialize?: Message;
  /** The open `subscriptions/listen` requests that the client has had acknowledged, by id. */
  readonly listening = new Map<string, Message>();
  /** What else the client has set up, by subject. */
  private readonly settings = new Map<string, Message>();
  /** The lists as the client last had them, by method. */
  private readonly told = new Map<string, { request: Message; answer: string | null }>();
  private offersLogging = false;

  constructor(
    private readonly record: AnswerFile,
    private readonly context: LauncherContext,
  ) {}

  /** What to send in reply, which may be nothing. Absent if the message takes the server. */
  answer(message: Message): Message[] | undefined {
    const { method, id } = message;
    if (method === undefined) return id !== undefined || !message.text.trim() ? [] : undefined;
    if (id === undefined) return CAN_WAIT.test(method) ? [] : undefined;
    // How to refuse a malformed request is the server's business.
    const client = this.clientOf(message);
    const isWellFormed =
      id !== 'null' && isObject(message.json.params ?? {}) && isObject(client.capabilities);
    if (!isWellFormed) return undefined;
    if (method === LISTEN) return this.acknowledge(message);
    const isPlain = method === 'ping' || (method === 'logging/setLevel' && this.offersLogging);
    if (isPlain && client.era === 'legacy') return [resultFor(message, {})];
    if (!isRecordable(message)) return undefined;
    const answer = this.record.find(client, method);
    if (answer === undefined) return undefined;
    const reply = replyTo(message, answer);
    if (HANDSHAKES.includes(method)) return [this.announcingChanges(reply)];
    this.told.set(method, { request: message, answer });
    return [reply];
  }

  /** Is shown each message of the client's, whoever answers it. */
  note(message: Message): void {
    const { method = '', params, cancelledId } = message;
    if (method === 'initialize') this.initialize = message;
    else if (cancelledId) this.listening.delete(cancelledId);
    else if (method === 'resources/unsubscribe') this.settings.delete(`uri ${params.uri}`);
    else if (method === 'resources/subscribe') this.settings.set(`uri ${params.uri}`, message);
    else if (method === 'notifications/initialized' || method === 'logging/setLevel') {
      this.settings.set(method, message);
    }
  }

  /** What a new server is sent after `initialize`: the client's settings, then the lists to compare. */
  catchUp(): Message[] {
    return [...this.settings.values(), ...[...this.told.values()].map(({ request }) => request)];
  }

  /**
   * Takes in the server's own reply to a handshake or a list, and returns the notifications that are
   * due if the client has another. A list that a call may have changed `isLasting` no longer.
   */
  compare(request: Message, reply: Message, { isLasting }: { isLasting: boolean }): Message[] {
    const { method = '' } = request;
    if (!isRecordable(request)) return [];
    const answer = answerIn(reply, method, this.context.secrets);
    if (isLasting) this.record.learn(this.clientOf(request), method, answer);
    const kind = LISTS.get(method);
    const earlier = this.told.get(method);
    if (kind) this.told.set(method, { request, answer });
    if (!kind || !earlier || earlier.answer === answer) return [];
    const changed = `notifications/${kind}/list_changed`;
    if (this.initialize) return [Message.of({ method: changed })];
    return [...this.listening.values()]
      .filter(({ params }) => fieldsOf(params.notifications)[`${kind}ListChanged`])
      .map((listen) => tagged(changed, {}, listen));
  }

  /** Ends the subscriptions that no server has ended. */
  farewell(): Message[] {
    return [...this.listening].map(([id, listen]) =>
      resultFor(listen, { resultType: 'complete', _meta: { [SUBSCRIPTION]: 0 } }).with(
        ['result', '_meta', SUBSCRIPTION],
        id,
      ),
    );
  }

  private clientOf(request: Message): Client {
    const meta = fieldsOf(request.params._meta);
    const opening = (request.method === 'initialize' ? request : this.initialize)?.params ?? {};
    const era = `${META}protocolVersion` in meta ? 'modern' : 'legacy';
    const [version, capabilities, info] =
      era === 'modern'
        ? ['protocolVersion', 'clientCapabilities', 'clientInfo'].map((key) => meta[META + key])
        : [opening.protocolVersion, opening.capabilities, opening.clientInfo];
    return { era, version, capabilities, identity: [fieldsOf(info).name, this.context.cwd] };
  }

  /** Only a running server knows whether a resource can be watched. */
  private acknowledge(listen: Message): Message[] | undefined {
    const wanted = fieldsOf(listen.params.notifications);
    const discovered = this.record.find(this.clientOf(listen), 'server/discover');
    const watches = [wanted.resourceSubscriptions ?? []].flat().length > 0;
    if (!discovered?.startsWith('"result"') || watches) return undefined;
    const kinds = KINDS.map((kind) => `${kind}ListChanged`).filter((kind) => wanted[kind]);
    const notifications = Object.fromEntries(kinds.map((kind) => [kind, true]));
    this.listening.set(listen.id as string, listen);
    return [tagged('notifications/subscriptions/acknowledged', { notifications }, listen)];
  }

  /** A client heeds a change to a list only if the handshake said that it could come. */
  private announcingChanges(handshake: Message): Message {
    const offered = fieldsOf(fieldsOf(handshake.json.result).capabilities);
    this.offersLogging = Boolean(offered.logging);
    return KINDS.filter((kind) => offered[kind] && !fieldsOf(offered[kind]).listChanged).reduce(
      (reply, kind) =>
        reply.with(
          ['result', 'capabilities', kind],
          JSON.stringify({ ...fieldsOf(offered[kind]), listChanged: true }),
        ),
      handshake,
    );
  }
}

/** A handshake, or a list that is asked for with no cursor or filter. */
export function isRecordable({ method = '', params }: Message): boolean {
  if (HANDSHAKES.includes(method)) return true;
  return (
    LISTS.has(method) && Object.entries(params).every(([key, it]) => key === '_meta' || it === null)
  );
}

function tagged(method: string, params: object, { id }: Message): Message {
  const notification = Message.of({ method, params: { ...params, _meta: { [SUBSCRIPTION]: 0 } } });
  return notification.with(['params', '_meta', SUBSCRIPTION], id as string);
}
