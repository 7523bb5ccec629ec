import { isEmpty, isObject } from '../config/tree.ts';
import type { Json, JsonObject } from '../config/types.ts';
import type { ServerSpec, ToolFilter } from '../core/server.ts';
import { bodyOf, urlFields } from './fields.ts';
import { AGENTS } from './registry.ts';
import { bothFilters, readTools, toolFieldsRead } from './tool-filter.ts';
import type { Agent } from './types.ts';

// What an entry holds beside the fields that `decodeEntry` reads.

/** Without one of these a server could do more than it was allowed to. */
export const RESTRICTING =
  /^(toolExposure|exposure|sandboxEnabled|sandbox|(toolFilter|tools)\.(in|ex)clude)$/;
/** Without one of these it would run elsewhere, or connect in another way or not at all. */
export const NEEDED =
  /^(oauth|auth|requestOptions|requestInit)\.|^(headersHelper|http_headers_helper|bearer_?token\w*|apiKey|scopes|oauth_?(resource|client\w+|scope|redirect\w+)|authProviderType|target(Audience|ServiceAccount)|experimental_environment|client_?(cert|key)|ssl_?verify|workingDirectory)$/i;
/** Fields whose meaning the copy has in any case. */
const IMPLIED = ['args', 'cwd', 'envFile', 'name', 'type', 'source'];
const TOOL_FIELDS = AGENTS.flatMap(({ dialect }) => dialect.tools ?? []);

/** The entry's tool filter under any agent's names: whoever wrote one meant it. */
export function anyToolFilter(entry: JsonObject): ToolFilter | undefined {
  return TOOL_FIELDS.map((fields) => readTools(fields, entry)).reduce(bothFilters, undefined);
}

/** The fields that say something which `spec` does not, with a nested one as `outer.inner`. */
export function unreadFields(agent: Agent, entry: JsonObject, spec: ServerSpec): string[] {
  const { dialect } = agent;
  const { stdio, env, headers, naming = {}, oauth, typeField, nestedIn } = dialect;
  const flat = { ...entry, ...bodyOf(dialect, entry) };
  const ofTransport =
    spec.transport === 'stdio'
      ? [stdio.field, env, naming.passed]
      : [
          ...urlFields(dialect),
          headers.join('.'),
          naming.bearer,
          naming.headers,
          naming.passedGatesReferences && naming.passed,
          ...[
            oauth?.clientId,
            oauth?.clientSecret,
            oauth?.scopes,
            oauth?.callbackPort,
            oauth?.switch,
          ].map((field) => `${oauth?.in}.${field}`),
        ];
  const read = new Set([
    ...IMPLIED,
    ...ofTransport,
    typeField,
    nestedIn,
    spec.timeoutMs && agent.timeout?.field,
    spec.startupTimeoutMs && agent.startupTimeout?.field,
    ...TOOL_FIELDS.flatMap((fields) => toolFieldsRead(fields, entry)),
  ]);
  const spread = ([field, value]: [string, Json]): [string, Json][] =>
    isObject(value) &&
    (NEEDED.test(`${field}.`) ||
      Object.keys(value).some((it) => RESTRICTING.test(`${field}.${it}`)))
      ? Object.entries(value).map(([inner, it]) => [`${field}.${inner}`, it])
      : [[field, value]];
  const saysNothing = (field: string, value: Json): boolean =>
    (field === 'enabled' && value === true) ||
    (field === 'disabled' && value === false) ||
    value === '' ||
    isEmpty(value) ||
    (value === false && RESTRICTING.test(field));
  return Object.entries(flat)
    .flatMap(spread)
    .filter(([field, value]) => !read.has(field) && !saysNothing(field, value))
    .map(([field]) => field);
}
