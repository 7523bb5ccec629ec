import { foldersAt, withFolders } from '../agents/folder-variables.ts';
import { expandsAt, specialText } from '../agents/syntax.ts';
import type { Location, Place } from '../agents/types.ts';
import type { Environment, Host } from '../core/host.ts';
import { mapValues } from '../core/objects.ts';
import { type Launch, type ServerSpec, valuesIn } from '../core/server.ts';
import { expandValue, partsOf, referencesIn, showValue, type Value } from '../core/values.ts';
import { errorFinding, type Finding, warningFinding } from '../probe/findings.ts';
import { unboundSecretIn } from '../secrets/placement.ts';
import { programOf } from '../sources/program.ts';

/** A reference in the syntax of some agent. A bare `$NAME` counts only where it stands alone. */
const ANY_REFERENCE =
  /(?:\$\{(?:env:)?|\{env:)([A-Za-z_]\w*)(?::-[^}]{0,200})?\}|(?<=^|[=\s])\$([A-Z_][A-Z\d_]*)(?=$|\/)/;

/** As a shell in the working folder would start it. */
export function launchHere(
  given: ServerSpec,
  host: Host,
  filled: Record<string, string> = {},
): Launch {
  const { cwd } = host;
  const [env, secrets] = [{ ...host.env, ...filled }, Object.values(filled)];
  const spec = withFolders(given, foldersAt(cwd, host));
  if (spec.transport !== 'stdio') {
    const url = expandValue(spec.url, env);
    return { transport: spec.transport, url, headers: expandAll(spec.headers, env), secrets };
  }
  const inherited = Object.entries(host.env).filter(([, value]) => value !== undefined);
  return {
    transport: 'stdio',
    command: expandValue(spec.command, env),
    args: spec.args.map((arg) => expandValue(arg, env)),
    env: {
      ...(Object.fromEntries(inherited) as Record<string, string>),
      ...expandAll(spec.env, env),
    },
    cwd: spec.cwd ?? cwd,
    secrets,
  };
}

export function expandAll(values: Record<string, Value>, env: Environment): Record<string, string> {
  return mapValues(values, (value) => expandValue(value, env));
}

export function unsetIn(spec: ServerSpec, env: Environment): string[] {
  const unset = valuesIn(spec)
    .flatMap(referencesIn)
    .filter(({ variable, fallback }) => (env[variable] ?? fallback) === undefined);
  return [...new Set(unset.map(({ variable }) => variable))];
}

/** References that this agent takes for text, as when an entry is copied from another's file. */
export function foreignReferences(location: Location, spec: ServerSpec): Finding[] {
  const { name, syntax, evidence } = location.agent;
  if (!syntax && evidence !== 'run') return [];
  const texts: [Place, Value[]][] =
    spec.transport === 'stdio'
      ? [
          ['command', [spec.command]],
          ['args', expandsItself([spec.command, ...spec.args]) ? [] : spec.args],
          ['env', Object.values(spec.env)],
        ]
      : [
          ['url', [spec.url]],
          ['headers', Object.values(spec.headers)],
        ];
  return texts.flatMap(([place, values]) =>
    values.flatMap(partsOf).flatMap((part) => {
      const [written, braced, bare] = (typeof part === 'string' && ANY_REFERENCE.exec(part)) || [];
      // An editor's own `${workspaceFolder}` and the like are no mistake.
      if (!written || specialText(location.agent, place, written)) return [];
      const hint =
        syntax && expandsAt(location, place)
          ? `Write it as ${syntax.write(braced ?? bare ?? '')}.`
          : 'Write the value itself, or register the server again with -e NAME or -H, which write what this agent reads.';
      const message = `${name} does not expand ${written}, so the server gets that very text.`;
      return warningFinding('reference-ignored', message, hint);
    }),
  );
}

/** `${secret:KEY}` that was typed into an agent's file, where nothing fills it in. */
export function unboundSecrets(spec: ServerSpec): Finding[] {
  const text = valuesIn(spec).map(unboundSecretIn).find(Boolean);
  const hint = 'If it should have that secret, register it with the reference in -e or -H.';
  return text
    ? [errorFinding('secret-not-bound', `${text} is only text in this entry.`, hint)]
    : [];
}

/** Code given inline has variables of its own, and mcp-remote fills in its headers. */
function expandsItself(words: Value[]): boolean {
  const { kind, via } = programOf(words.map(showValue));
  return ['inline', 'launcher', 'url'].includes(kind) || /^(pwsh|powershell|fish)$/.test(via);
}

export function unsetFinding(variable: string): Finding {
  const hint = `Export ${variable} where the server or its agent is started.`;
  return errorFinding('unset-reference', `It refers to ${variable}, which is not set.`, hint);
}
