import { usageError } from '../../core/errors.ts';
import { itemsOf } from '../../core/objects.ts';
import { snakeCase } from '../snake-case.ts';
import { type Description, type Node, nodeOf, textOf, Unsupported } from './description.ts';
import type { Operation } from './operations.ts';
import { prose, uniqueNames } from './words.ts';

const FILLER_WORD = /^(the|an?|s|apis?|rest|web|http|open|openapi|swagger|spec|official|v?\d+)$/;
/** Stands in when a description declares no scheme, as many that need a token do not. */
const OPTIONAL_TOKEN = 'token';

/** As the generated caller takes it. */
export type Credential =
  | { type: 'bearer'; variable: string }
  | { type: 'basic'; variable: string }
  | { type: 'header' | 'query' | 'cookie'; name: string; variable: string };

/** What all the operations of a description share. */
export interface Api {
  /** Names its module and its variables. */
  name: string;
  title: string;
  baseUrl: string | undefined;
  /** The user gave `baseUrl`, so it replaces every server in the description. */
  isRedirected: boolean;
  baseUrlVariable: string;
  credentials: Map<string, Credential>;
}

export function titleOf({ root }: Description): string {
  return prose(nodeOf(root.info).title, 80);
}

export function apiNameOf(description: Description, given: string | undefined): string {
  if (given === undefined) {
    const words = snakeCase(titleOf(description).toLowerCase()).split('_');
    const marked = words.map((word) =>
      /^[a-z]/.test(word) && !FILLER_WORD.test(word) ? word : '|',
    );
    const [firstWords = 'service'] = /[^|_]+(_[^|_]+){0,2}/.exec(marked.join('_')) ?? [];
    return firstWords.slice(0, 30).replace(/_$/, '');
  }
  if (/^[a-z][a-z\d_]{0,29}$/.test(given)) return given;
  throw usageError(
    'bad-api-name',
    `--api-name ${given} is not a short snake_case name.`,
    'Use up to 30 lower-case letters, digits and underscores, such as billing.',
  );
}

export function readApi(description: Description, name: string, baseUrl?: string): Api {
  if (baseUrl !== undefined && !httpUrl(baseUrl)) {
    throw usageError(
      'bad-base-url',
      '--base-url must be an http(s) URL without credentials or a query.',
      'Give one such as https://api.example.com/v1. Credentials come from variables.',
    );
  }
  // The prefix keeps a description from claiming a variable like GITHUB_TOKEN by its title.
  const prefix = `API_${name.toUpperCase()}`;
  return {
    name,
    title: titleOf(description) || name,
    baseUrl: baseUrl === undefined ? serverOf(description, description.root) : httpUrl(baseUrl),
    isRedirected: baseUrl !== undefined,
    baseUrlVariable: `${prefix}_BASE_URL`,
    credentials: readCredentials(description, prefix),
  };
}

function httpUrl(text: string, base?: string): string | undefined {
  if (!URL.canParse(text, base)) return undefined;
  const { protocol, username, password, search, origin, pathname } = new URL(text, base);
  const isPlain = /^https?:$/.test(protocol) && !username && !password && !search;
  return isPlain ? origin + pathname.replace(/\/$/, '') : undefined;
}

/** The first usable server of the document, a path or an operation. */
export function serverOf(description: Description, owner: Node): string | undefined {
  if (description.isSwagger) {
    const { host, basePath, schemes } = owner;
    const isPlainOnly = itemsOf(schemes).includes('http') && !itemsOf(schemes).includes('https');
    const origin = host ? `${isPlainOnly ? 'http' : 'https'}://${textOf(host)}` : '';
    return httpUrl(origin + (textOf(basePath) || '/'), description.url);
  }
  const servers = itemsOf(owner.servers).map(nodeOf);
  const urls = servers.map(({ url, variables }) =>
    textOf(url).replace(/\{([^{}]*)\}/g, (whole, name) => {
      const { default: value } = nodeOf(nodeOf(variables)[name]);
      return value === undefined ? whole : textOf(value);
    }),
  );
  return (servers.length > 0 ? urls : ['/'])
    .map((url) => (url.includes('{') ? undefined : httpUrl(url, description.url)))
    .find(Boolean);
}

function schemesOf({ root }: Description): [string, unknown][] {
  return Object.entries(
    nodeOf(root.securityDefinitions ?? nodeOf(root.components).securitySchemes),
  );
}

function readCredentials(description: Description, prefix: string): Map<string, Credential> {
  const schemes = schemesOf(description);
  if (schemes.length === 0) {
    return new Map([[OPTIONAL_TOKEN, { type: 'bearer', variable: `${prefix}_TOKEN` }]]);
  }
  const unique = uniqueNames(40, ['base_url']);
  const credentials = new Map<string, Credential>();
  for (const [key, source] of schemes) {
    const { $ref } = nodeOf(source);
    const scheme = nodeOf(typeof $ref === 'string' ? description.lookUp($ref) : source);
    const variable = (usual: string): string => {
      const own = schemes.length > 1 && snakeCase(key).slice(0, 40);
      return `${prefix}_${unique(own || usual).toUpperCase()}`;
    };
    const kind = textOf(scheme.type === 'http' ? scheme.scheme : scheme.type).toLowerCase();
    const { in: place, name } = scheme;
    if (key === '__proto__') continue;
    if (['bearer', 'oauth2', 'openidconnect'].includes(kind)) {
      credentials.set(key, { type: 'bearer', variable: variable('token') });
    } else if (kind === 'basic') {
      credentials.set(key, { type: 'basic', variable: variable('credentials') });
    } else if (
      kind === 'apikey' &&
      (place === 'header' || place === 'query' || place === 'cookie')
    ) {
      credentials.set(key, { type: place, name: textOf(name), variable: variable('key') });
    }
  }
  return credentials;
}

/** The ways to sign an operation's request, each a set of credentials. An empty set needs none. */
export function securityOf(description: Description, api: Api, { node }: Operation): string[][] {
  if (schemesOf(description).length === 0) return [[OPTIONAL_TOKEN], []];
  const declared = itemsOf(node.security ?? description.root.security).map((requirement) =>
    Object.keys(nodeOf(requirement)),
  );
  const usable = declared.filter((keys) => keys.every((key) => api.credentials.has(key)));
  if (usable.length === 0 && declared.length > 0) {
    throw new Unsupported(`its security scheme (${declared.flat().join(', ')}) is not supported`);
  }
  // Anonymous access comes last, so that a credential is used when there is one.
  return usable.sort((a, b) => Number(a.length === 0) - Number(b.length === 0));
}
