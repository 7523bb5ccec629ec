import { withHint } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { secretReference, type Value } from '../core/values.ts';
import { freeKey } from '../state/secret-keys.ts';
import { secretStore } from '../state/secrets.ts';

export interface SecretQuestion {
  /** The server that needs it. */
  name: string;
  variable: string;
  description?: string;
  /** Nothing is asked or stored, and the reference is the one that an answer would get. */
  dryRun?: boolean;
}

export function questionFor({ name, variable, description }: SecretQuestion): string {
  const what = description ? `${variable} (${description})` : variable;
  return `${name} needs ${what}\nLeave it empty to keep the present value, or to refer to that variable.`;
}

/** Asks for a credential, stores it, and returns a reference to it. Nothing without an answer. */
export async function askSecret(
  question: SecretQuestion,
  context: Context,
): Promise<Value | undefined> {
  const { host, ask, confirm, signal } = context;
  if (!ask) return undefined;
  const { name, variable, dryRun } = question;
  const key = await freeKey(name, variable, host);
  if (dryRun) return [secretReference(key)];
  const value = await ask(questionFor(question), { secret: true });
  if (!value) return undefined;
  const hint = `Start one, or agree to the file, or leave the answer empty and export ${variable}.`;
  // With nobody to agree to a file, this fails rather than choose one.
  await secretStore(host)
    .set(key, value, { confirm, signal })
    .catch((error) => Promise.reject(withHint(error, 'no-keychain', hint)));
  context.newSecrets?.push(key);
  return [secretReference(key)];
}
