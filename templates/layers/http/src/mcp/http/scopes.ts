import type { Catalog, Named } from '../catalog.ts';
import { ConfigError } from '../errors.ts';
import type { Request } from '../jsonrpc.ts';
import { isObject } from '../schema.ts';
import { isScopeList } from '../scopes.ts';
import type { Restricted } from '../tool.ts';
import { list } from './settings.ts';

export function scopeSetting(name: string): string[] {
  const scopes = list(name);
  if (isScopeList(scopes)) return scopes;
  throw new ConfigError(`${name} takes names separated by spaces, without quotes.`);
}

/**
 * Returns a function that adds, to the scopes that are held, all that they imply. Only what
 * `MCP_SCOPE_HIERARCHY` says counts: a guess from the names could grant what no issuer meant to.
 */
export function readHierarchy(): (held: readonly string[]) => Set<string> {
  const pairs = scopeSetting('MCP_SCOPE_HIERARCHY').map((entry) => {
    const [, broad, narrow] = /^([^=]+)=([^=]+)$/.exec(entry) ?? [];
    if (broad && narrow) return { broad, narrow };
    throw new ConfigError(
      `MCP_SCOPE_HIERARCHY takes pairs such as orders:write=orders:read, not "${entry}".`,
    );
  });
  return (held) => {
    const all = new Set(held);
    // This loop also visits what it adds.
    for (const scope of all)
      for (const { broad, narrow } of pairs) if (broad === scope) all.add(narrow);
    return all;
  };
}

/** Every scope that a tool, resource or prompt lists. */
export function declaredScopes({ tools, resources, prompts }: Catalog): string[] {
  const definitions = [...tools.values()].map(({ definition }) => definition);
  const all: Restricted[] = [...definitions, ...resources.values(), ...prompts.values()];
  return [...new Set(all.flatMap(({ scopes = [] }) => scopes))];
}

/** What a request is for, so that a refusal can be a 403 that names the scopes to get. */
export function targetOf(
  catalog: Catalog,
  { method, params = {} }: Request,
): Restricted | undefined {
  switch (method) {
    case 'tools/call':
      return catalog.tools.get(params.name as string)?.definition;
    case 'prompts/get':
      return catalog.prompts.get(params.name as string);
    case 'resources/read':
      return resourceAt(catalog, params.uri);
    case 'completion/complete': {
      const { type, name, uri } = isObject(params.ref) ? params.ref : params;
      if (type === 'ref/prompt') return catalog.prompts.get(name as string);
      return [...catalog.resources.values()].find((resource) => resource.uri === uri);
    }
    default:
      return undefined;
  }
}

/** As the engine routes: a fixed URI first, and then the first template that fits. */
function resourceAt({ resources }: Catalog, uri: unknown): Named | undefined {
  const all = [...resources.values()];
  try {
    const { href } = new URL(uri as string);
    const fixed = all.find((one) => !one.matches && new URL(one.uri as string).href === href);
    return fixed ?? all.find(({ matches }) => matches?.(href));
  } catch {
    // The engine says what is wrong with the URI.
    return undefined;
  }
}
