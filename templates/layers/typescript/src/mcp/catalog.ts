import { ConfigError } from './errors.ts';
import { type Middleware, toMiddlewareList } from './middleware.ts';
import { StateSigner } from './request-state.ts';
import { admitErrors, KIND } from './result.ts';
import { isObject, type JsonObject, toJsonSchema } from './schema.ts';
import { isScopeList } from './scopes.ts';
import { readSettings } from './settings.ts';
import type { Annotations, Described, Restricted, Tool } from './tool.ts';
import { Workload } from './workload.ts';

const TOOL_NAME = /^[\w.-]{1,128}$/;
const ONE_OF_TWO = "Change one, or start a file's name with _ to make it a helper.";

export interface Identity {
  name: string;
  version: string;
  description: string;
  instructions: string;
}

/** All that the catalog needs to know of a resource or prompt. */
export interface Named extends Restricted {
  name: string;
  uri?: string;
  /** For a resource template: whether it serves this URI. */
  matches?(uri: string): boolean;
}

/** What the build finds. Each record maps a file to its default export. */
export interface Project {
  identity: Identity;
  tools: Record<string, unknown>;
  resources: Record<string, unknown>;
  prompts: Record<string, unknown>;
  middleware?: unknown;
  server?: unknown;
}

/** A tool as `tools/list` shows it. */
export interface Listing extends Described {
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  annotations: Annotations;
}

export interface ListedTool {
  definition: Tool;
  listing: Listing;
}

/** Everything that the server offers. Only `npm run dev` changes it while it runs. */
export class Catalog {
  identity!: Identity;
  tools!: ReadonlyMap<string, ListedTool>;
  resources!: ReadonlyMap<string, Named>;
  prompts!: ReadonlyMap<string, Named>;
  middleware!: readonly Middleware[];
  /** What `src/server.ts` asks of the SDK. */
  server: object | undefined;
  readonly settings = readSettings(process.env);
  readonly signer = new StateSigner(this.settings.stateSecret);
  readonly workload = new Workload();
  /** More may be added while clients are connected. */
  readonly live: boolean;
  /** Kept only when live: the calls that a reload lets finish before it stops their services. */
  readonly running: Set<Promise<unknown>> | undefined;
  readonly #listeners = new Set<() => void>();

  constructor(project: Project, { live = false } = {}) {
    this.live = live;
    this.running = live ? new Set() : undefined;
    this.replace(project);
  }

  /** Changes nothing if any part of `project` is unusable. */
  replace(project: Project): void {
    Object.assign(this, {
      identity: project.identity,
      tools: byName(project.tools, isTool, listTool),
      resources: byName(project.resources, isRegistrable, (resource) => resource),
      prompts: byName(project.prompts, isRegistrable, (prompt) => prompt),
      middleware: 'middleware' in project ? toMiddlewareList(project.middleware) : [],
      server: isObject(project.server) && KIND in project.server ? project.server : undefined,
    });
    for (const listener of this.#listeners) listener();
  }

  /** Returns a function that stops listening. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

/** `defineTool` marks a tool, so that one with a part missing is not taken for a helper. */
export function isTool(value: unknown): value is Tool {
  return isObject(value) && (KIND in value || ('run' in value && 'input' in value));
}

function isRegistrable(value: unknown): value is Named {
  return isObject(value) && 'register' in value && 'complete' in value;
}

/** Any other default export is a helper's. A definition that two files export counts once. */
function byName<In extends Named, Out>(
  files: Record<string, unknown>,
  isDefinition: (value: unknown) => value is In,
  prepare: (definition: In) => Out,
): Map<string, Out> {
  const prepared = new Map<string, Out>();
  const seen = new Set<In>();
  const owners = new Map<string, string>();
  for (const [file, definition] of Object.entries(files)) {
    if (!isDefinition(definition) || seen.has(definition)) continue;
    seen.add(definition);
    try {
      const { name, uri, scopes } = definition;
      if (typeof name !== 'string') throw new Error('its default export has no name.');
      if (scopes !== undefined && !isScopeList(scopes)) {
        throw new Error("scopes is a list of names without spaces, such as ['orders:write'].");
      }
      for (const claim of [`name ${name}`, ...(uri ? [`uri ${uri}`] : [])]) {
        const owner = owners.get(claim);
        if (owner) throw new Error(`${owner} already uses the ${claim}. ${ONE_OF_TWO}`);
        owners.set(claim, file);
      }
      prepared.set(name, prepare(definition));
    } catch (cause) {
      throw new ConfigError(`${file}: ${(cause as Error).message}`);
    }
  }
  return prepared;
}

function listTool(definition: Tool): ListedTool {
  const { name, title, description, input, output, annotations, icons, _meta, run } = definition;
  if (!input || !run) throw new Error('export defineTool({ ... }) with an input and a run.');
  if (!TOOL_NAME.test(name)) throw new Error('a name is 1 to 128 letters, digits, _, . or -.');
  const inputSchema = toJsonSchema(input, 'input');
  const outputSchema = output && admitErrors(toJsonSchema(output, 'output'));
  const listing = {
    name,
    title,
    description,
    inputSchema,
    outputSchema,
    annotations,
    icons,
    _meta,
  };
  return { definition, listing };
}
