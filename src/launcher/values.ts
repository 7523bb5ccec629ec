import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { foldersAt, withFolders } from '../agents/folder-variables.ts';
import { mapTexts } from '../agents/texts.ts';
import { readEnvFile } from '../core/env-file.ts';
import { CodedError } from '../core/errors.ts';
import { type Launch, type ServerSpec, secretKeysOf, WORKSPACE_VARIABLE } from '../core/server.ts';
import { joinValue, secretKeyOf, type Value } from '../core/values.ts';
import type { LauncherContext } from './context.ts';

/** A stored server as it is to be started or contacted now. */
export async function resolveServer(stored: ServerSpec, context: LauncherContext): Promise<Launch> {
  const { host, env, cwd, project, secrets } = context;
  const root = env[WORKSPACE_VARIABLE] ?? project ?? cwd;
  const spec = withFolders(stored, foldersAt(root, host));
  const filled = await secretsFor(spec, context);
  // Only a log and stored answers could take a credential to a file, and the patterns slow the start.
  const names = spec.log || spec.lazy ? await import('../secrets/names.ts') : undefined;
  // Some agents pass an unset variable on as an empty one.
  const expand = (value: Value): string =>
    joinValue(value, ({ variable, fallback = '' }) => {
      if (secretKeyOf({ variable })) return filled[variable] as string;
      const text = env[variable];
      if (text && names?.isSecretName(variable)) secrets.add(text);
      return text || fallback;
    });

  const launch = { ...mapTexts(spec, expand), secrets: Object.values(filled) };
  if (launch.transport !== 'stdio') {
    const { withSignIn } = await import('../sign-in/tokens.ts');
    return withSignIn(launch, context, host, (token) => secrets.add(token));
  }
  const envFile = launch.envFile && resolve(root, launch.envFile);
  if (envFile && !existsSync(envFile)) {
    throw new CodedError(
      'no-env-file',
      `${envFile} holds the server's variables, and is missing.`,
      {
        hint: 'Put that file back, or register the server again with another --env-file.',
      },
    );
  }
  const fromFile = envFile ? (readEnvFile(envFile) as Record<string, string>) : {};
  for (const [name, value] of Object.entries(fromFile))
    if (names?.isSecretName(name)) secrets.add(value);
  // A variable whose reference came to nothing is left out, rather than made empty.
  const own = Object.entries(launch.env).filter(
    ([name, text]) => text !== '' || (spec.transport === 'stdio' && spec.env[name] === ''),
  );
  return {
    ...launch,
    env: { ...env, ...fromFile, ...Object.fromEntries(own) },
    cwd: resolve(cwd, launch.cwd ?? '.'),
    envFile,
  };
}

async function secretsFor(
  spec: ServerSpec,
  { host, secrets }: LauncherContext,
): Promise<Record<string, string>> {
  if (secretKeysOf(spec).length === 0) return {};
  const filled = await (await import('../state/secrets.ts')).secretsOfServer(spec, host);
  for (const value of Object.values(filled)) secrets.add(value);
  return filled;
}
