import { mapValues } from '../core/objects.ts';
import type { OAuthClient, RemoteTransport, StdioTransport } from '../core/server.ts';
import type { Place } from './types.ts';

export type Transport<Text> = StdioTransport<Text> | RemoteTransport<Text>;

/** Converts each text that may hold a reference, and keeps the other fields. */
export function mapTexts<From, To>(
  from: Transport<From>,
  convert: (text: From, place: Place) => To,
): Transport<To> {
  if (from.transport === 'stdio') {
    return {
      ...from,
      command: convert(from.command, 'command'),
      args: from.args.map((text) => convert(text, 'args')),
      env: mapValues(from.env, (text) => convert(text, 'env')),
    };
  }
  const { oauth, ...rest } = from;
  const inHeader = (text: From): To => convert(text, 'headers');
  return {
    ...rest,
    url: convert(from.url, 'url'),
    headers: mapValues(from.headers, inHeader),
    ...(oauth && { oauth: mapClient(oauth, inHeader) }),
  };
}

function mapClient<From, To>(
  { clientId, clientSecret, ...rest }: OAuthClient<From>,
  convert: (text: From) => To,
): OAuthClient<To> {
  return {
    ...(clientId && { clientId: convert(clientId) }),
    ...(clientSecret && { clientSecret: convert(clientSecret) }),
    ...rest,
  };
}
