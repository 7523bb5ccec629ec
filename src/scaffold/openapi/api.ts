import { usageError } from '../../core/errors.ts';
import { itemsOf } from '../../core/objects.ts';
import { snakeCase } from '../snake-case.ts';
import { type Credential, readCredentials } from './credentials.ts';
import { type Description, type Node, nodeOf, textOf } from './description.ts';
import { prose } from './words.ts';

const FILLER_WORD = /^(the|an?|s|apis?|rest|web|http|open|openapi|swagger|spec|official|v?\d+)$/;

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
