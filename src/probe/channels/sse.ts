import type { Environment } from '../../core/host.ts';
import type { RemoteLaunch } from '../../core/server.ts';
import { asFailure, errorFinding, ProbeFailure } from '../findings.ts';
import { eventsOf, readErrorBody } from './body.ts';
import type { Channel, Listener } from './channel.ts';
import { Endpoint } from './endpoint.ts';
import { EVENT_STREAM, messageIn, POST_HEADERS, wrongType } from './http.ts';

/** The transport of 2024-11-05: one stream brings every reply, and names the URL to post to. */
export function openSse(launch: RemoteLaunch, listener: Listener, env?: Environment): Channel {
  const endpoint = new Endpoint(launch, env);

  async function listen(onPostUrl: (url: URL) => void): Promise<never> {
    const response = await endpoint.fetch({ method: 'GET', headers: { accept: EVENT_STREAM } });
    if (response.status >= 300)
      throw await endpoint.refusal(response, await readErrorBody(response));
    if (response.type !== EVENT_STREAM) throw wrongType(response);
    for await (const { event = 'message', data } of eventsOf(response)) {
      if (event === 'endpoint') onPostUrl(postUrlIn(data, response.url));
      else if (event === 'message' && data) listener.onMessage(messageIn(data), data.length);
    }
    const hint = 'Keep the stream open for as long as the client is connected.';
    throw new ProbeFailure(errorFinding('no-reply', 'The server closed its event stream.', hint));
  }

  const postUrl = new Promise<URL>((resolve) => {
    listen(resolve).catch((error) => listener.onEnd(asFailure(error)));
  });

  return {
    async send(message, headers): Promise<void> {
      const response = await endpoint.fetch({
        method: 'POST',
        url: await postUrl,
        headers: { ...POST_HEADERS, ...headers },
        body: JSON.stringify(message),
      });
      const body = await readErrorBody(response);
      if (response.status >= 300) throw await endpoint.refusal(response, body);
    },
    close: async () => endpoint.close(),
  };
}

export function postUrlIn(data: string, base: URL): URL {
  const url = URL.canParse(data, base.href) ? new URL(data, base) : undefined;
  if (url?.origin === base.origin) return url;
  const message = 'The server wants messages posted to another origin, which agents refuse.';
  const hint = 'Send a path in the "endpoint" event, such as /messages.';
  throw new ProbeFailure(errorFinding('start-failed', message, hint, [data]));
}
