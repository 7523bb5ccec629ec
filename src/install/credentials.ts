import { mayBeCommitted } from '../agents/project-file.ts';
import type { Location } from '../agents/types.ts';
import { CodedError, usageError } from '../core/errors.ts';
import { sha256 } from '../core/hash.ts';
import type { Host } from '../core/host.ts';
import { type ServerSpec, settingsOf, valuesIn } from '../core/server.ts';
import {
  parseOwnValue,
  referencesIn,
  secretKeyOf,
  secretKeysIn,
  type Value,
} from '../core/values.ts';
import { type Secret, secretsOf } from '../secrets/detect.ts';
import { isShapedLikeSecret } from '../secrets/shapes.ts';
import type { Source } from '../sources/types.ts';
import { type Installations, stateEdit } from '../state/installations.ts';
import { CREDENTIAL_DAYS } from '../state/journal.ts';
import type { Moved } from '../state/moved-secrets.ts';
import type { StateEdit } from '../state/types.ts';
import type { RegisterRequest } from './incoming.ts';

/** A file that others may get to see takes references only. */
export function refuseInProjectFile(secrets: Secret[], location: Location, host: Host): void {
  const [secret] = secrets;
  if (!secret || !mayBeCommitted(location, host)) return;
  const names = [...new Set(secrets.map(describe))];
  const holds = names.length === 1 ? 'holds a credential' : 'hold credentials';
  throw new CodedError(
    'secret-in-project',
    `${names.join(' and ')} ${holds}, and project files get committed.`,
    {
      hint: `Export it and refer to it instead, as in ${referenceForm(secret)}. Or use --scope user. If it is no credential, pass --plain ${labelOf(secret)}.`,
    },
  );
}

/** `--env $TOKEN` hands us the credential itself, which would be written and shown as a name. */
export function refuseAsVariableName(spec: ServerSpec): void {
  const references = valuesIn(spec).flatMap(referencesIn);
  if (!references.some((it) => !secretKeyOf(it) && isShapedLikeSecret(it.variable))) return;
  throw usageError(
    'bad-env',
    'A credential was given where the name of a variable belongs.',
    'Write --env TOKEN, without the $ that makes your shell put in its value.',
  );
}

/** A secret that is not set stops a verified registration before its build, and is otherwise noted. */
export async function withSecretsChecked(
  sources: Source[],
  { env = {}, headers = {}, source = '', verify }: RegisterRequest,
  host: Host,
): Promise<Source[]> {
  const keys = secretKeysIn([...Object.values({ ...env, ...headers }), parseOwnValue(source)]);
  if (keys.length === 0) return sources;
  const store = (await import('../state/secrets.ts')).secretStore(host);
  const { missingSecret } = await import('../secrets/store.ts');
  const errors = keys.filter((key) => !store.has(key)).map(missingSecret);
  if (errors[0] && verify !== false) throw errors[0];
  const notes = errors.map(({ message, hint }) => `${message} ${hint}`);
  return sources.map((it) => ({ ...it, notes: [...it.notes, ...notes] }));
}

/** The variables, headers or URL that `old` writes out and `next` takes from a secret. */
export function movedToStore(old: ServerSpec | undefined, next: ServerSpec | undefined): Moved[] {
  if (!old || !next) return [];
  const moved = (name: string | undefined, text?: Value, value: Value = ''): Moved[] =>
    typeof text === 'string' && secretKeysIn([value]).length > 0 ? [{ name, text, value }] : [];
  const now = Object.entries(settingsOf(next));
  const isNamed = (one: string, other: string): boolean =>
    next.transport === 'stdio' ? one === other : one.toLowerCase() === other.toLowerCase();
  return [
    ...Object.entries(settingsOf(old)).flatMap(([name, text]) =>
      moved(name, text, now.find(([other]) => isNamed(name, other))?.[1]),
    ),
    ...('url' in old && 'url' in next ? moved(undefined, old.url, next.url) : []),
  ];
}

function describe({ place, name }: Secret): string {
  if (place === 'env') return name;
  if (place === 'oauth') return 'The OAuth client secret';
  if (place === 'header') return `The ${name} header`;
  if (place === 'url') return name ? `The URL's "${name}"` : 'The URL';
  return name ? `The argument ${name}` : 'An argument';
}

function referenceForm({ place, name }: Secret): string {
  if (place === 'env') return `--env ${name}, which stands for \${${name}}`;
  if (/^authorization$/i.test(name)) return `--header 'Authorization: Bearer \${API_TOKEN}'`;
  const variable = name.replace(/^\W+/, '').replace(/\W/g, '_').toUpperCase() || 'API_TOKEN';
  const reference = `\${${variable}}`;
  if (place === 'oauth') return `"${name}": "\${CLIENT_SECRET}"`;
  if (place === 'header') return `--header '${name}: ${reference}'`;
  if (place === 'url') return name ? `'…?${name}=${reference}'` : `'${reference}' within the URL`;
  return name.startsWith('-') ? `${name} '${reference}'` : `'${reference}' within the argument`;
}

/** What `--plain` calls it: its variable, header, flag or parameter, or else where it stands. */
function labelOf({ name, place }: Secret): string {
  return name.replace(/^-+/, '') || place;
}

function plainEdit(location: Location, server: string, secret: Secret): StateEdit {
  const value = sha256().update(secret.value).digest('hex');
  return { ...stateEdit(location, server, 'plain', value), key: labelOf(secret).toLowerCase() };
}

/** Remembers those of the secrets that `--plain` names. */
export function plainEdits(
  location: Location,
  server: string,
  secrets: Secret[],
  plain: readonly string[] = [],
): StateEdit[] {
  const named = plain.map((label) => label.replace(/^-+/, '').toLowerCase());
  return secrets
    .filter((it) => named.includes(labelOf(it).toLowerCase()))
    .map((it) => plainEdit(location, server, it));
}

/** Less those that the user said are none. That holds for a new value too, unless it is shaped like one. */
export function unlessPlain(
  secrets: Secret[],
  { location, name }: { location: Location; name: string },
  installations: Installations,
  pending: StateEdit[] = [],
): Secret[] {
  return secrets.filter((secret) => {
    const edit = plainEdit(location, name, secret);
    const said = pending.find(({ key }) => key === edit.key)?.value ?? installations.valueAt(edit);
    return !said || (said !== edit.value && isShapedLikeSecret(secret.value));
  });
}

/** Tells the user, if a credential of `old` is not in `next`, how long we go on holding it. */
export function retentionNotes(old: ServerSpec | undefined, next?: ServerSpec): string[] {
  // `commit` finds out whether these are kept.
  const moved = movedToStore(old, next);
  const had = (old ? secretsOf(old) : []).filter(
    ({ value }) => !moved.some(({ text }) => text.includes(value)),
  );
  const kept = had.length > 0 && next ? secretsOf(next).map(({ value }) => value) : [];
  if (had.every(({ value }) => kept.includes(value))) return [];
  return [RETENTION_NOTE];
}

export const RETENTION_NOTE = `The former credential is kept for undo for ${CREDENTIAL_DAYS} days, and is then deleted.`;
