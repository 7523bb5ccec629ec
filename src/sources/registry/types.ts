// Part of the library's types, so nothing here may lead to Node's.

export interface SearchRequest {
  /** Words that must all be in a server's name, title or description. */
  query: string;
  /** A registry's base URL. Default: MCP_REGISTRY_URL, else the public registry. */
  registry?: string;
  /** Default: 20. */
  limit?: number;
  /** Asks the registry for changes, however new our copy of its list is. */
  refresh?: boolean;
}

/** The latest version of a server. Its text is its publisher's, as one line with no control characters. */
export interface FoundServer {
  /** `registry:NAME` registers it. */
  name: string;
  version: string;
  title?: string;
  description: string;
  /** How it is offered: `npm`, `pypi`, `oci`, `mcpb`, `remote` and so on. */
  kinds: string[];
  status: 'active' | 'deprecated';
  statusMessage?: string;
}

export interface SearchResult {
  registry: string;
  /** Best first. */
  servers: FoundServer[];
  /** How many matched, before the limit. */
  total: number;
  /** When the registry was last asked, in ISO 8601. */
  fetchedAt: string;
  /** Set when the answer is from an old copy: why the registry could not be asked. */
  stale?: { code: string; message: string };
}
