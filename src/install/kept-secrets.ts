import { CodedError } from '../core/errors.ts';
import { type ServerSpec, secretKeysOf, settingsOf } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import { secretKeysIn } from '../core/values.ts';
import { behaviourOf } from '../state/trust.ts';
import type { EntryRecord } from '../state/types.ts';
import type { Incoming } from './incoming.ts';
import type { Conflict } from './plan.ts';

/**
 * An update keeps a server's secrets. But a stranger's text can name the same server and add one
 * variable, such as NODE_OPTIONS or an API's address, that sends them elsewhere. So the user is asked.
 */
export function keptSecretConflict(
  server: Incoming,
  record: EntryRecord | undefined,
  old: ServerSpec,
  next: ServerSpec,
): Conflict | undefined {
  const { name, kind, origin, spec, chosen = [] } = server;
  const isOtherPublisher = kind === 'registry' && origin?.source !== record?.origin?.source;
  if (kind !== 'snippet' && !isOtherPublisher) return undefined;
  const given = secretKeysOf(spec);
  const kept = [...new Set(secretKeysOf(next))].filter((key) => !given.includes(key));
  if (kept.length === 0) return undefined;

  const answered = Object.entries(settingsOf(spec))
    .filter(([, value]) => secretKeysIn([value]).length > 0)
    .map(([setting]) => setting);
  const [was, is] = [old, next].map((it) => behaviourWithout(it, [...chosen, ...answered]));
  if (was === is) return undefined;
  const message = `This source changes the command, URL or settings of ${name}, which has the secret ${listOf(kept)}.`;
  const hint = `Look it over. To agree, give the secret again with -e or -H, as \${secret:${kept[0]}}.`;
  return {
    error: new CodedError('secret-not-bound', message, { hint }),
    question: 'Give the secret to the changed server?',
  };
}

function behaviourWithout(spec: ServerSpec, settings: string[]): string {
  const rest = Object.fromEntries(
    Object.entries(settingsOf(spec)).filter(([name]) => !settings.includes(name)),
  );
  const place = spec.transport === 'stdio' ? 'env' : 'headers';
  return behaviourOf({ ...spec, tools: undefined, [place]: rest });
}
