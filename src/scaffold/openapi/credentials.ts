import { groupBy } from '../../core/group-by.ts';
import { itemsOf } from '../../core/objects.ts';
import { snakeCase } from '../snake-case.ts';
import { type Description, nodeOf, textOf, Unsupported } from './description.ts';
import type { Operation } from './operations.ts';
import { uniqueNames } from './words.ts';

/** Stands in when a description declares no scheme, as many that need a token do not. */
const OPTIONAL_TOKEN = 'token';
const USUAL_NAMES: Record<string, string> = { bearer: 'token', basic: 'credentials' };
const TOKEN_NAME = /^(access|oauth|auth|bearer)?token$/;
const SAYS_SIGN_IN =
  /^(the |an? |your )?(auth(entication|orization)?|oauth ?2?(\.0)?( access)?) token/i;

type Scheme = { type: 'bearer' | 'basic' } | { type: 'header' | 'query' | 'cookie'; name: string };

/** As the generated caller takes it. */
export type Credential = Scheme & { variable: string; override?: string };

function schemesOf({ root }: Description): [string, unknown][] {
  return Object.entries(
    nodeOf(root.securityDefinitions ?? nodeOf(root.components).securitySchemes),
  );
}

function readScheme(description: Description, source: unknown): Scheme | undefined {
  const { $ref } = nodeOf(source);
  const scheme = nodeOf(typeof $ref === 'string' ? description.lookUp($ref) : source);
  const kind = textOf(scheme.type === 'http' ? scheme.scheme : scheme.type).toLowerCase();
  if (['bearer', 'oauth2', 'openidconnect'].includes(kind)) return { type: 'bearer' };
  if (kind === 'basic') return { type: 'basic' };
  const { in: place, name } = scheme;
  const isKey =
    kind === 'apikey' && (place === 'header' || place === 'query' || place === 'cookie');
  return isKey ? { type: place, name: textOf(name) } : undefined;
}

/** `X-Api-Key` and `api_key` are one name. */
function plain(name: string): string {
  return name.toLowerCase().replace(/^x-|[^a-z\d]/g, '');
}

/** Where in a request a scheme puts its secret. */
function slotOf(scheme: Scheme): string {
  return 'name' in scheme ? `${scheme.type} ${scheme.name.toLowerCase()}` : 'header authorization';
}

/** Schemes that carry the same thing, such as OAuth and a bearer token, share a variable. */
export function readCredentials(description: Description, prefix: string): Map<string, Credential> {
  const declared = schemesOf(description);
  if (declared.length === 0) {
    return new Map([[OPTIONAL_TOKEN, { type: 'bearer', variable: `${prefix}_TOKEN` }]]);
  }
  const unique = uniqueNames(40, ['base_url']);
  const variableFor = (scheme: Scheme, own?: string): string =>
    `${prefix}_${unique(own || (USUAL_NAMES[scheme.type] ?? 'key')).toUpperCase()}`;
  const schemes = declared.flatMap(([key, source]) => {
    const scheme = key === '__proto__' ? undefined : readScheme(description, source);
    const own = declared.length > 1 ? snakeCase(key).slice(0, 40) : undefined;
    return scheme ? { key, scheme, variable: variableFor(scheme, own) } : [];
  });
  const credentials = groupBy(schemes, ({ scheme }) => `${scheme.type} ${slotOf(scheme)}`).flatMap(
    (alike) => {
      const shared = alike.length > 1 && variableFor(alike[0].scheme);
      return alike.map(({ key, scheme, variable }): [string, Credential] => [
        key,
        shared ? { ...scheme, variable: shared, override: variable } : { ...scheme, variable },
      ]);
    },
  );
  return new Map(credentials);
}

/** The ways to sign an operation's request, each a set of credentials. An empty set needs none. */
export function securityOf(
  description: Description,
  credentials: Map<string, Credential>,
  { node }: Operation,
): string[][] {
  if (schemesOf(description).length === 0) return [[OPTIONAL_TOKEN], []];
  const declared = itemsOf(node.security ?? description.root.security).map((requirement) =>
    Object.keys(nodeOf(requirement)),
  );
  const usable = declared.filter((keys) => keys.every((key) => credentials.has(key)));
  if (usable.length === 0 && declared.length > 0) {
    throw new Unsupported(`its security scheme (${declared.flat().join(', ')}) is not supported`);
  }
  // Of two schemes that fill one header only one can be sent, so either will do.
  const ways = usable.flatMap((keys) => {
    const slots = groupBy(keys, (key) => slotOf(credentials.get(key) as Credential));
    const shared = slots.find((alike) => alike.length > 1);
    return (
      shared?.map((one) => keys.filter((key) => key === one || !shared.includes(key))) ?? [keys]
    );
  });
  // Anonymous access comes last, so that a credential is used when there is one.
  return ways.sort((a, b) => Number(a.length === 0) - Number(b.length === 0));
}

/** Whether a parameter or field only asks again for a credential that the request carries. */
export function repeatsCredential(credentials: Credential[], name: string, about = ''): boolean {
  return credentials.some((credential) =>
    'name' in credential
      ? plain(credential.name) === plain(name) && /\bapi[ _-]?(key|token)/i.test(`${name} ${about}`)
      : credential.type === 'bearer' && TOKEN_NAME.test(plain(name)) && SAYS_SIGN_IN.test(about),
  );
}
