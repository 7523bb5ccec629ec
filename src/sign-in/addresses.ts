import { CodedError } from '../core/errors.ts';
import { clip } from '../probe/findings.ts';
import { isLocal } from '../probe/rules/start.ts';

/**
 * A server's metadata chooses what we request and what the browser opens. It may name an https
 * address or its own origin, and only a server on this machine may name another one there.
 */
export function isAllowedAddress(address: string, server: string): boolean {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) return false;
  if (isLocal(address)) return isLocal(server);
  return url.protocol === 'https:' || url.origin === URL.parse(server)?.origin;
}

export function allowedAddress(address: string, server: string): string {
  if (isAllowedAddress(address, server)) return address;
  const message = `The server's sign-in leads to ${clip(address, 120)}, which is not a safe address.`;
  throw new CodedError('unsafe-sign-in', message, {
    hint: 'Its provider must be at an https address. Tell whoever runs the server.',
  });
}
