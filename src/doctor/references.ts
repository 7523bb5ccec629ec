import { foldersAt, withFolders } from '../agents/folder-variables.ts';
import { expandsAt } from '../agents/syntax.ts';
import type { Location } from '../agents/types.ts';
import type { Environment, Host } from '../core/host.ts';
import { mapValues } from '../core/objects.ts';
import { type Launch, type ServerSpec, settingsOf, valuesIn } from '../core/server.ts';
import { expandValue, referencesIn, type Value } from '../core/values.ts';
import { errorFinding, type Finding, warningFinding } from '../probe/findings.ts';

/** A whole value in the syntax of some agent. */
const ANY_REFERENCE = /^(?:Bearer )?((?:\$\{(?:env:)?|\{env:)([A-Za-z_]\w*)\})$/;

/** As a shell in the working folder would start it. */
export function launchHere(given: ServerSpec, host: Host): Launch {
  const { env, cwd } = host;
  const spec = withFolders(given, foldersAt(cwd, host));
  if (spec.transport !== 'stdio') {
    const url = expandValue(spec.url, env);
    return { transport: spec.transport, url, headers: expandAll(spec.headers, env) };
  }
  const inherited = Object.entries(env).filter(([, value]) => value !== undefined);
  return {
    transport: 'stdio',
    command: expandValue(spec.command, env),
    args: spec.args.map((arg) => expandValue(arg, env)),
    env: {
      ...(Object.fromEntries(inherited) as Record<string, string>),
      ...expandAll(spec.env, env),
    },
    cwd: spec.cwd ?? cwd,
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
  const place = spec.transport === 'stdio' ? 'env' : 'headers';
  return Object.values(settingsOf(spec)).flatMap((value) => {
    const [, written, variable] = (typeof value === 'string' && ANY_REFERENCE.exec(value)) || [];
    if (!variable) return [];
    const hint =
      syntax && expandsAt(location, place)
        ? `Write it as ${syntax.write(variable)}.`
        : 'Register the server again with -e or -H, which write what this agent reads.';
    const message = `${name} does not expand ${written}, so the server gets that very text.`;
    return warningFinding('reference-ignored', message, hint);
  });
}

export function unsetFinding(variable: string): Finding {
  const hint = `Export ${variable} where the server or its agent is started.`;
  return errorFinding('unset-reference', `It refers to ${variable}, which is not set.`, hint);
}
