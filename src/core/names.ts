import { usageError } from './errors.ts';

const LONGEST = 64;
/** Claude Code keeps this name for itself. */
const RESERVED = 'workspace';
/** Words that say nothing about which server this is. */
const GENERIC = /^(?:(?:mcp|server|index|main|app|cli|src|dist|build|out|bin|lib|api|www)-?)*$/i;

function slug(text: string): string {
  const plain = text.normalize('NFKD').replace(/[\u0300-\u036f]/g, '');
  return plain.replace(/[^\w-]+/g, '-').replace(/^[-_]+|[-_]+$/g, '');
}

/** A name that every agent accepts, from the first of `candidates` that tells servers apart. */
export function deriveName(...candidates: string[]): string {
  const slugs = candidates.map(slug).filter(Boolean);
  const name = slugs.find((it) => !GENERIC.test(it)) ?? slugs[0] ?? 'mcp-server';
  return name === RESERVED ? `${name}-mcp` : name.slice(0, LONGEST);
}

/** `@acme/shop` gives `shop`, and `@acme/mcp` gives `acme-mcp`. */
export function nameOfPackage(name: string): string {
  return deriveName(name.replace(/^.*\//, ''), name);
}

/** `weather/dist/index.js` gives `weather`. */
export function nameOfPath(path: string): string {
  const segments = path.replace(/\.\w+$/, '').split(/[\\/]/);
  return deriveName(...segments.slice(-4).reverse());
}

/** `https://mcp.example.com/mcp` gives `example`. */
export function nameOfUrl(address: string): string {
  const url = URL.parse(address);
  if (!url) return deriveName();
  const labels = url.hostname.split('.');
  if (labels.length === 1 || /^[\d.]+$/.test(url.hostname)) return deriveName(url.host);
  return deriveName(...labels.slice(0, -1));
}

/** A name is also a folder of ours, so nothing else may pass. */
export function checkName(name: string): string {
  if (/^[A-Za-z0-9][\w-]*$/.test(name) && name.length <= LONGEST && name !== RESERVED) return name;
  throw usageError(
    'bad-name',
    name === RESERVED
      ? `Claude Code keeps the name "${name}" for itself.`
      : `"${name}" is not a name that every agent accepts.`,
    `Use up to ${LONGEST} letters, digits, _ and -, such as --name ${deriveName(name)}.`,
  );
}

/** `my-shop` and `api key` give `MY_SHOP_API_KEY`. */
export function variableName(...words: string[]): string {
  const joined = words.join('_').replace(/\W+/g, '_').replace(/^_+/, '');
  return joined.toUpperCase().replace(/^(?=\d)/, '_');
}

/** A variable that is this server's alone: `shop` and `api key` give `SHOP_MCP_API_KEY`. */
export function ownVariable(server: string, what: string): string {
  return variableName(server.replace(/[-_]mcp$/i, ''), 'MCP', what);
}
