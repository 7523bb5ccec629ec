import { bodyOf, objectAt, typeOf, urlFields } from '../agents/fields.ts';
import { AGENTS } from '../agents/registry.ts';
import type { Agent, Dialect, OAuthFields, TimeoutField } from '../agents/types.ts';
import type { JsonObject } from '../config/types.ts';

// A README rarely says whose dialect it shows, and often mixes several. So each field of a pasted
// entry is read as by the likeliest agent that has that field.

/** Up to here, a `timeout` that some agents read as milliseconds may be another's seconds. */
const AMBIGUOUS_UP_TO = 3600;

export interface MixedAgent {
  /** The likeliest agent, with others' fields where the entry uses them. It expands no text. */
  agent: Agent;
  /** The likeliest agent as it is. */
  likeliest: Agent;
}

/** The agents, likeliest first, for an entry that was found under `key`. */
export function rankAgents(entry: JsonObject, key?: string): Agent[] {
  const score = ({ dialect, key: ownKey }: Agent): number => {
    const body = bodyOf(dialect, entry);
    const type = typeOf(dialect, body);
    const canStart = [dialect.stdio.field, ...urlFields(dialect)].some((field) => field in body);
    // Every agent's READMEs say "stdio", whether or not it needs that.
    const isOwnType =
      type !== undefined &&
      type !== 'stdio' &&
      [dialect.stdio, dialect.http, dialect.sse].some((form) => form?.type === type);
    return 4 * Number(canStart) + 2 * Number(ownKey === key) + Number(isOwnType);
  };
  return AGENTS.map((agent) => ({ agent, score: score(agent) }))
    .sort((one, other) => other.score - one.score)
    .map(({ agent }) => agent);
}

/** A definition that `decodeEntry` can read all of this entry by. */
export function mixAgents(ranked: Agent[], entry: JsonObject): MixedAgent {
  const [likeliest] = ranked as [Agent];
  const isUsed = (field: string | undefined): field is string =>
    field !== undefined && field in entry;

  /** Of the agents' names for one thing, the first that the entry uses. */
  function spelling(namesIn: (it: Dialect) => string | string[] | undefined): string | undefined {
    return ranked.flatMap(({ dialect }) => namesIn(dialect)).find(isUsed);
  }

  /** One name is a call limit to some agents and a start-up limit to others. */
  function timeout(kind: 'timeout' | 'startupTimeout'): TimeoutField | undefined {
    const ownerOf = (field: string): Agent | undefined =>
      ranked.find((it) => it.timeout?.field === field || it.startupTimeout?.field === field);
    const owner = ranked.find((it) => isUsed(it[kind]?.field) && ownerOf(it[kind].field) === it);
    const limit = owner?.[kind];
    if (!limit || isAmbiguous(limit, entry)) return undefined;
    return limit;
  }

  const own = likeliest.dialect;
  const headers = spelling((it) => it.headers[0]);
  const dialect: Dialect = {
    stdio: { field: spelling((it) => it.stdio.field) ?? own.stdio.field },
    http: { field: spelling(urlFields) ?? 'url' },
    typeField: spelling((it) => it.typeField ?? 'type'),
    env: spelling((it) => it.env) ?? own.env,
    headers: ranked.find((it) => it.dialect.headers[0] === headers)?.dialect.headers ?? own.headers,
    cwd: true,
    envFile: true,
    oauth: oauthFields(ranked, entry),
    naming: {
      passed: spelling((it) => it.naming?.passed),
      bearer: spelling((it) => it.naming?.bearer),
      headers: spelling((it) => it.naming?.headers),
    },
  };
  const limits = { timeout: timeout('timeout'), startupTimeout: timeout('startupTimeout') };
  return { agent: { ...likeliest, ...limits, dialect, syntax: undefined }, likeliest };
}

/** The names of whichever agent has most of those that the entry uses. */
function oauthFields(ranked: Agent[], entry: JsonObject): Dialect['oauth'] {
  const known = (fields: OAuthFields): number =>
    Object.keys(objectAt(entry, [fields.in])).filter((it) => Object.values(fields).includes(it))
      .length;
  return ranked
    .flatMap(({ dialect }) => dialect.oauth ?? [])
    .sort((one, other) => known(other) - known(one))[0];
}

function isAmbiguous({ field, unit }: TimeoutField, entry: JsonObject): boolean {
  const amount = entry[field];
  if (typeof amount !== 'number') return true;
  const isAlsoSeconds = AGENTS.some(
    ({ timeout }) => timeout?.field === field && timeout.unit === 's',
  );
  return unit === 'ms' && isAlsoSeconds && amount <= AMBIGUOUS_UP_TO;
}
