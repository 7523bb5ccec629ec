import { percent } from './encode.ts';
import { apiError } from './errors.ts';
import type { Api, Credential, Parameter } from './types.ts';

/** Masking anything shorter would garble ordinary words and numbers. */
const SHORTEST_MASKED = 8;
/** What some APIs want before a key, such as `Bot ` or `Token token=`, and leave out in errors. */
const SCHEME = /^[\w-]+ +([a-z]+=)?/;

export interface Signature {
  credentials: Parameter[];
  /** Hides the credentials in text from the API, as some repeat them in errors and links. */
  mask: (text: string) => string;
}

/** Read at each call, so a missing variable fails that call and not the server's start. */
export function sign(api: Api, security: string[][]): Signature {
  const options = security.map((names) => names.flatMap((name) => api.credentials[name] ?? []));
  const chosen = options.length === 0 ? [] : options.find((option) => option.every(secretOf));
  if (!chosen) {
    const namesOf = (option: Credential[]): string =>
      [...new Set(option.map(({ variable }) => variable))].join(' and ');
    const variables = [...new Set(options.map(namesOf))];
    throw apiError(
      'MISSING_CREDENTIAL',
      `This call needs a credential. Ask the user to set ${variables.join(', or ')} for this server.`,
    );
  }
  const secrets = chosen
    .flatMap((credential) => {
      const secret = secretOf(credential);
      return credential.type === 'basic'
        ? [userAndPassword(secret), secretPartOf(secret)]
        : [secret, secret.replace(SCHEME, '')];
    })
    .flatMap((secret) => [
      secret,
      percent(secret),
      base64(secret),
      JSON.stringify(secret).slice(1, -1).replaceAll('/', '\\/'),
    ])
    .filter((secret) => secret.length >= SHORTEST_MASKED);
  return {
    credentials: chosen.map(parameterFor),
    mask: (text: string): string =>
      secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text),
  };
}

/** Empty when unset. Some agents pass on a reference to an unset variable as it is written. */
export function readVariable(name: string): string {
  const value = process.env[name]?.trim() ?? '';
  return /^\$\{.*\}$/.test(value) ? '' : value;
}

function secretOf({ variable, override }: Credential): string {
  return (override && readVariable(override)) || readVariable(variable);
}

/** Some APIs take a key as the user's name, with no password. */
function userAndPassword(secret: string): string {
  return secret.includes(':') ? secret : `${secret}:`;
}

function secretPartOf(secret: string): string {
  const [user = '', ...password] = secret.split(':');
  return password.join(':') || user;
}

function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}

function parameterFor(credential: Credential): Parameter {
  const secret = secretOf(credential);
  if ('name' in credential) return { in: credential.type, name: credential.name, value: secret };
  const value =
    credential.type === 'basic' ? `Basic ${base64(userAndPassword(secret))}` : `Bearer ${secret}`;
  return { in: 'header', name: 'Authorization', value };
}
