import { projectRoot } from '../agents/project-root.ts';
import { ignoreExpected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { Scope } from '../core/server.ts';
import { expandValue } from '../core/values.ts';
import { addressOf, readRecord, recordKey } from '../sign-in/record.ts';
import { secretStore } from '../state/secrets.ts';
import type { Incoming } from './incoming.ts';

/** The server as a further agent gets it: with the sign-in that its name has, if it has one. */
export async function withInheritedSignIn(
  server: Incoming,
  scope: Scope,
  host: Host,
): Promise<Incoming> {
  const { name, spec } = server;
  if (spec.transport === 'stdio') return server;
  const key = recordKey({ name, project: scope === 'user' ? undefined : projectRoot(host) });
  const record = await readRecord(secretStore(host), key).catch(ignoreExpected);
  const isSignedIn = record?.address === addressOf(expandValue(spec.url, host.env));
  return isSignedIn ? { ...server, spec: { ...spec, signedIn: true } } : server;
}
