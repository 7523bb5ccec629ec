import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCopy, requireSameMeaning } from '../../src/agents/copy.ts';
import { decodeEntry } from '../../src/agents/decode.ts';
import { encodeEntry } from '../../src/agents/encode.ts';
import { fitServer } from '../../src/agents/fit.ts';
import { launchOf } from '../../src/agents/launch.ts';
import { locate } from '../../src/agents/locations.ts';
import { AGENTS } from '../../src/agents/registry.ts';
import { filterPlace } from '../../src/agents/tool-filter.ts';
import type { Agent } from '../../src/agents/types.ts';
import { CodedError } from '../../src/core/errors.ts';
import { type ServerSpec, valuesIn } from '../../src/core/server.ts';
import { referencesIn } from '../../src/core/values.ts';
import { SSE_URL, URL } from './rows.ts';
import { http, LINUX, stdio, TOKEN } from './support.ts';

const host = { ...LINUX, env: { TOKEN: 'hush' } };
const PER_SOURCE = 30;

/** One time in five, one of these. */
const rarely = (...choices: object[]) =>
  fc.oneof({ weight: 4, arbitrary: fc.constant({}) }, fc.constantFrom(...choices));
const merged = (...parts: fc.Arbitrary<object>[]) =>
  fc.tuple(...parts).map((all) => Object.assign({}, ...all));
const common = [
  rarely(
    { tools: { allow: ['read', 'find'] } },
    { tools: { deny: ['drop'] } },
    { tools: { allow: [] } },
  ),
  rarely({ timeoutMs: 90_000 }),
];
const local = merged(
  ...common,
  rarely({ cwd: '/srv/a b' }, { cwd: 'sub' }, { envFile: '/srv/.env' }),
  rarely(
    { args: [TOKEN] },
    { args: ['a$b', '"c"'] },
    { args: ['${workspaceFolder}/a'], folderVariables: true },
  ),
  fc.constantFrom<object>(
    {},
    { env: { LEVEL: 'é "x" \\' } },
    { env: { TOKEN } },
    { env: { TOKEN: [{ variable: 'TOKEN', fallback: '' }] } },
    { env: { LEVEL: [{ variable: 'UNSET', fallback: 'low' }] } },
    { env: { OTHER: TOKEN } },
    { env: { PYTHONPATH: '/lib' } },
    { env: { PASS: 'pa$sword9' } },
  ),
).map((more) => stdio({ args: ['serve'], ...more }));
const remote = merged(
  ...common,
  fc.constantFrom({ url: URL }, { url: URL }, { transport: 'sse', url: SSE_URL }),
  fc.constantFrom<object>(
    {},
    { headers: { 'X-Team': 'blue' } },
    { headers: { Authorization: ['Bearer ', ...TOKEN] } },
  ),
  rarely(
    { oauth: { clientId: 'id', scopes: ['a', 'b'] } },
    { oauth: { clientId: 'id', clientSecret: TOKEN } },
    { oauth: { clientId: 'id', callbackPort: 8080 } },
  ),
).map((more) => http(more));

function written(agent: Agent, spec: ServerSpec, existing?: any) {
  const location = locate(agent, 'user', host);
  return encodeEntry(location, 'demo', fitServer(location, spec, host).spec, host, existing).entry;
}

function orRefusal<T>(work: () => T): T | CodedError {
  try {
    return work();
  } catch (error) {
    if (error instanceof CodedError) return error;
    throw error;
  }
}

/** What the server is started or contacted with, of the variables `names`, and its tools. */
function meaning(agent: Agent, entry: any, names: string[]) {
  const launch: any = launchOf(locate(agent, 'user', host), entry, host)!.launch;
  const { tools, cwd } = decodeEntry(agent, entry) as any;
  return { ...launch, cwd, env: names.map((name) => launch.env?.[name]), tools };
}

/** For each reason, what must hold of the server and the agent for it to be true. */
const REASONS: Record<string, (spec: any, to: Agent, from: Agent) => unknown> = {
  'no-transport': (spec, to) => !(spec.transport in to.dialect),
  'no-cwd': (spec, to) => spec.cwd && !to.dialect.cwd,
  'no-env-file': (spec, to) => spec.envFile && !to.dialect.envFile,
  'no-folder-variable': (spec, to) => spec.folderVariables && !to.syntax?.folders,
  'relative-path': (spec, to, from) =>
    spec.cwd === 'sub' && (to.startsBesideFile || from.startsBesideFile),
  'dropped-variable': (spec, to) => spec.env.PYTHONPATH && ['goose', 'openclaw'].includes(to.id),
  'no-tool-filter': ({ tools }, { dialect }) =>
    tools.deny
      ? !dialect.tools?.deny
      : !dialect.tools?.allow || (!tools.allow.length && dialect.tools.emptyAllowsAll),
  'no-oauth': ({ oauth }, { dialect }) =>
    Object.keys(oauth).some((part) => !(part in (dialect.oauth ?? {}))),
  'unsafe-value': (spec, to) => to.syntax && /\$[a-z]/.test(JSON.stringify(spec)),
  'no-references': (spec, { syntax }) => {
    const references = valuesIn(spec).flatMap(referencesIn);
    const hasFallback = references.some(({ fallback }) => fallback !== undefined);
    return (
      references.length > 0 && (!syntax || syntax.places || (hasFallback && !syntax.fallbacks))
    );
  },
};

test('between any two agents, a copy is the same server or is refused for a true reason', () => {
  const seen = new Set<string>();
  for (const [seed, from] of AGENTS.entries()) {
    const copiedTo = new Set<Agent>();
    const specs = [
      stdio({ args: [] }),
      stdio({ args: ['${workspaceFolder}'], folderVariables: true }),
      ...fc.sample(fc.oneof(local, remote), { seed, numRuns: PER_SOURCE }),
    ];
    for (const given of specs) {
      const original = orRefusal(() => written(from, given));
      if (original instanceof CodedError) continue;
      const { spec, leftBehind, obstacle } = readCopy(from, original, decodeEntry(from, original)!);
      expect([leftBehind, obstacle], JSON.stringify([from.id, original])).toEqual([[], undefined]);
      const names = spec.transport === 'stdio' ? Object.keys(spec.env) : [];
      const meant = meaning(from, original, names);

      for (const to of AGENTS) {
        const about = `${from.id} to ${to.id}: ${JSON.stringify(original)}`;
        const copy = orRefusal(() => {
          requireSameMeaning(from, locate(to, 'user', host), spec, host);
          return written(to, spec);
        });
        if (copy instanceof CodedError) {
          seen.add(copy.code);
          expect(REASONS[copy.code]?.(spec, to, from), `${about}: ${copy.message}`).toBeTruthy();
          continue;
        }
        copiedTo.add(to);
        // Rules outside the entry are the commit's to write.
        const place = spec.tools && filterPlace(locate(to, 'user', host), 'demo', spec.tools);
        const tools = place === 'rules' ? undefined : meant.tools;
        expect(meaning(to, copy, names), about).toEqual({ ...meant, tools });
        expect(written(to, spec, copy), about).toEqual(copy);
      }
    }
    expect(copiedTo.size).toBe(AGENTS.length);
  }
  expect([...seen].sort()).toEqual(Object.keys(REASONS).sort());
});
