import { Message } from './message.ts';

/** Sees each message. It returns the same one to pass it on untouched, and nothing to drop it. */
export interface Interceptor {
  /** `reply` answers in the server's place. */
  fromClient?(message: Message, reply: (message: Message) => void): Message | undefined;
  fromServer?(message: Message): Message | undefined;
}

/** `interceptors` are in order from the client to the server. */
export function towardsServer(
  interceptors: Interceptor[],
  line: Message,
  reply: (message: Message) => void,
): Message | undefined {
  return eachOf(line, (first) =>
    interceptors.reduce((message: Message | undefined, one, at) => {
      if (!message || !one.fromClient) return message;
      return one.fromClient(message, (answer) => {
        const passed = towardsClient(interceptors.slice(0, at), answer);
        if (passed) reply(passed);
      });
    }, first),
  );
}

export function towardsClient(interceptors: Interceptor[], line: Message): Message | undefined {
  return eachOf(line, (first) =>
    interceptors.reduceRight(
      (message: Message | undefined, one) =>
        message && one.fromServer ? one.fromServer(message) : message,
      first,
    ),
  );
}

/** A batch is taken apart, and written anew only if one of its messages changes. */
function eachOf(
  line: Message,
  pass: (message: Message) => Message | undefined,
): Message | undefined {
  const { batch } = line;
  if (!batch) return pass(line);
  const passed = batch.map(pass);
  if (passed.every((message, at) => message === batch[at])) return line;
  const texts = passed.flatMap((message) => message?.text.trim() ?? []);
  return texts.length > 0 ? new Message(`[${texts.join(',')}]\n`) : undefined;
}
