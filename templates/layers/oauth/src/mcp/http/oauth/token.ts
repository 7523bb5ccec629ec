import { errors, type JWTVerifyResult } from 'jose';
import type { Caller } from '../../tool.ts';

/** Reads a token whose signature, issuer, audience and times have been checked. */
export function toCaller(token: JWTVerifyResult): Caller {
  if (!isAccessToken(token)) throw new errors.JWTInvalid('it is not an access token');
  const { sub, client_id, azp, scope, scp, cnf } = token.payload;
  // Such a token is good only with a proof of its holder's key, which this server does not check.
  if (cnf !== undefined) throw new errors.JWTInvalid('it is bound to a key, not a bearer token');
  const clientId = [client_id, azp].find((value) => typeof value === 'string');
  const subject = sub ?? clientId;
  if (typeof subject !== 'string') throw new errors.JWTInvalid('it names no subject');
  // Entra ID and Okta call the claim `scp`, and Okta makes it a list.
  const granted = [scope ?? scp].flat().filter((value) => typeof value === 'string');
  return { subject, clientId, scopes: granted.flatMap((value) => value.match(/\S+/g) ?? []) };
}

/** An issuer signs ID, logout and refresh tokens with the same keys, and may give them our audience. */
function isAccessToken({ protectedHeader, payload }: JWTVerifyResult): boolean {
  const type = String(protectedHeader.typ ?? 'jwt')
    .toLowerCase()
    .replace('application/', '');
  if (type === 'at+jwt') return true;
  // Many issuers predate that type (RFC 9068), and only the claims tell their tokens apart.
  if (type !== 'jwt') return false;
  const has = (claim: string): boolean => claim in payload;
  if (['events', 'at_hash', 'c_hash', 's_hash'].some(has)) return false;
  // Cognito and Keycloak say what a token is for.
  if (/^(id|logout|refresh|offline)$/i.test(String(payload.token_use ?? payload.typ))) return false;
  // Some access tokens repeat these facts of the sign-in, but then they grant something too.
  return !['nonce', 'auth_time'].some(has) || ['scope', 'scp'].some(has);
}
