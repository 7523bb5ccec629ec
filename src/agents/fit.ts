import type { Host } from '../core/host.ts';
import { type ServerSpec, secretKeysOf } from '../core/server.ts';
import { joinParts, parseValue, partsOf, type Reference, type Value } from '../core/values.ts';
import { foldersAt, folderVariablesIn, withFolders } from './folder-variables.ts';
import { leftToProgram, selfExpanded } from './mcp-remote.ts';
import { readText, syntaxAt } from './syntax.ts';
import { mapTexts } from './texts.ts';
import type { Agent, Location, Place } from './types.ts';

export interface Fitted {
  spec: ServerSpec;
  /** How it now differs from the server that was given, if it does. */
  difference?: string;
}

/** The same server in terms that this agent has. What it has no terms for is left to `encodeEntry`. */
export function fitServer(location: Location, given: ServerSpec, host: Host): Fitted {
  const { agent } = location;
  const { spec, difference } = fitFolders(location, given, host);
  const plain = mapTexts<Value, Value>(fitMcpRemote(agent, spec), (value, place) =>
    withoutEmptyFallbacks(agent, place, value),
  );
  return { spec: plain, difference };
}

function fitFolders({ agent, scope, root }: Location, spec: ServerSpec, host: Host): Fitted {
  if (!spec.folderVariables || agent.syntax?.folders) return { spec };
  const used = folderVariablesIn(spec);
  const lacks = (name: string): string => `${agent.name} has no \${${name}}`;
  const folders = foldersAt(root ?? host.cwd, host);
  if (scope === 'user') {
    const name = used.find((it) => it.startsWith('workspace'));
    const difference = name && `${lacks(name)}, which becomes ${folders[name]} in every project.`;
    return { spec: withFolders(spec, folders), difference };
  }
  if (scope === 'local') return { spec: withFolders(spec, folders) };

  // A shared file must hold no path of this machine's.
  const homeless = mapTexts<Value, Value>(spec, withHomeReference);
  const left = folderVariablesIn(homeless);
  const fitted = withFolders(homeless, {
    ...folders,
    workspaceFolder: '.',
    '/': '/',
    pathSeparator: '/',
  });
  if (left.includes('userHome')) {
    return { spec: fitted, difference: `${lacks('userHome')}, which becomes ${host.home}.` };
  }
  const hasOwnFolder = fitted.transport === 'stdio' && (fitted.cwd ?? '.') !== '.';
  const isExact = !left.includes('workspaceFolder') || (agent.startsInRoot && !hasOwnFolder);
  const difference = `${lacks('workspaceFolder')}, and "." stands for it only where the server starts in the project's root.`;
  return { spec: fitted, difference: isExact ? undefined : difference };
}

function withHomeReference(value: Value): Value {
  const pieces = (text: string): (string | Reference)[] =>
    text.split(/(\$\{userHome\})/).map((piece, at) => (at % 2 ? { variable: 'HOME' } : piece));
  return joinParts(
    partsOf(value).flatMap((part) => (typeof part === 'string' ? pieces(part) : part)),
  );
}

/** Lets `${NAME}` reach a program that fills it in. Where the agent would empty it, the value goes in. */
function fitMcpRemote(agent: Agent, spec: ServerSpec): ServerSpec {
  const names = selfExpanded(spec);
  if (spec.transport !== 'stdio' || names.length === 0) return spec;
  // Only the launcher runs such a server, and a secret must not go in an argument.
  if (secretKeysOf(spec).length > 0) return leftToProgram(spec);
  const spell = (variable: string): Value => {
    const read = readText(agent, 'args', `\${${variable}}`);
    const arrives = typeof read === 'string' || agent.syntax?.keepsUnset?.includes('args');
    return arrives ? read : (spec.env[variable] ?? '');
  };
  const own = new RegExp(`\\$\\{(${names.filter((name) => /^\w+$/.test(name)).join('|')})\\}`, 'g');
  const isOwn = (part: string | Reference): part is Reference =>
    typeof part !== 'string' && part.fallback === undefined && names.includes(part.variable);
  const respell = (word: Value): Value =>
    joinParts(
      partsOf(word)
        .flatMap((part) => (typeof part === 'string' ? parseValue(part, own) : part))
        .flatMap((part) => (isOwn(part) ? spell(part.variable) : part)),
    );
  return {
    ...spec,
    args: spec.args.map((word, at) => (spec.args[at - 1] === '--header' ? respell(word) : word)),
  };
}

/** `${NAME:-}` says no more than `${NAME}` to an agent that leaves an unset variable empty. */
function withoutEmptyFallbacks(agent: Agent, place: Place, value: Value): Value {
  const syntax = syntaxAt(agent, place);
  if (typeof value === 'string' || syntax?.fallbacks || syntax?.keepsUnset?.includes(place))
    return value;
  return value.map((part) =>
    typeof part !== 'string' && part.fallback === '' ? { variable: part.variable } : part,
  );
}
