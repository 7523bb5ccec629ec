// A page and its host exchange JSON-RPC messages through postMessage.

interface Message {
  id?: string | number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string };
}

const METHOD_NOT_FOUND = -32601;
/** The host's requests that need nothing but an answer. */
const ACKNOWLEDGED = ['ping', 'ui/resource-teardown'];

const listeners = new Map<string, (params: never) => void>();
const waiting = new Map<Message['id'], (reply: Message) => void>();
let lastId = 0;

export function request<Result>(method: string, params: object): Promise<Result> {
  const id = ++lastId;
  return new Promise((resolve, reject) => {
    send({ id, method, params });
    waiting.set(id, ({ result, error }) =>
      error ? reject(new Error(error.message)) : resolve(result as Result),
    );
  });
}

export function notify(method: string, params: object = {}): void {
  send({ method, params });
}

export function onNotification<Params>(method: string, listener: (params: Params) => void): void {
  listeners.set(method, listener);
}

function send(message: Message): void {
  // A sandboxed page is not told its host's origin.
  window.parent.postMessage({ jsonrpc: '2.0', ...message }, '*');
}

function receive(message: Message): void {
  const { id, method, params = {} } = message;
  if (method === undefined) {
    waiting.get(id)?.(message);
    waiting.delete(id);
  } else if (id === undefined) {
    listeners.get(method)?.(params as never);
  } else if (ACKNOWLEDGED.includes(method)) {
    send({ id, result: {} });
  } else {
    send({ id, error: { code: METHOD_NOT_FOUND, message: `A view has no method ${method}.` } });
  }
}

window.addEventListener('message', ({ source, data }) => {
  // Any other frame can post here too.
  if (source === window.parent && data?.jsonrpc === '2.0') receive(data);
});
