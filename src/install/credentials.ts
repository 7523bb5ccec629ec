import { mayBeCommitted } from '../agents/project-file.ts';
import type { Location } from '../agents/types.ts';
import { CodedError, usageError } from '../core/errors.ts';
import { sha256 } from '../core/hash.ts';
import type { Host } from '../core/host.ts';
import { type ServerSpec, valuesIn } from '../core/server.ts';
import { referencesIn } from '../core/values.ts';
import { type Secret, secretsOf } from '../secrets/detect.ts';
import { isShapedLikeSecret } from '../secrets/shapes.ts';
import { type Installations, stateEdit } from '../state/installations.ts';
import { CREDENTIAL_DAYS } from '../state/journal.ts';
import type { StateEdit } from '../state/types.ts';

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
  if (!references.some(({ variable }) => isShapedLikeSecret(variable))) return;
  throw usageError(
    'bad-env',
    'A credential was given where the name of a variable belongs.',
    'Write --env TOKEN, without the $ that makes your shell put in its value.',
  );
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
  const had = old ? secretsOf(old) : [];
  const kept = had.length > 0 && next ? secretsOf(next).map(({ value }) => value) : [];
  if (had.every(({ value }) => kept.includes(value))) return [];
  return [
    `The former credential stays in the undo journal for ${CREDENTIAL_DAYS} days, and is then deleted.`,
  ];
}
