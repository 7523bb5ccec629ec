import { mayBeCommitted } from '../agents/project-file.ts';
import type { Location } from '../agents/types.ts';
import { CodedError, usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { type ServerSpec, valuesIn } from '../core/server.ts';
import { referencesIn } from '../core/values.ts';
import { isShapedLikeSecret, type Secret } from '../secrets/detect.ts';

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
      hint: `Export it and refer to it instead, as in ${referenceForm(secret)}. Or use --scope user.`,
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
  if (place === 'header') return `The ${name} header`;
  if (place === 'url') return name ? `The URL's "${name}"` : 'The URL';
  return name ? `The argument ${name}` : 'An argument';
}

function referenceForm({ place, name }: Secret): string {
  if (place === 'env') return `--env ${name}, which stands for \${${name}}`;
  if (/^authorization$/i.test(name)) return `--header 'Authorization: Bearer \${API_TOKEN}'`;
  const variable = name.replace(/^\W+/, '').replace(/\W/g, '_').toUpperCase() || 'API_TOKEN';
  const reference = `\${${variable}}`;
  if (place === 'header') return `--header '${name}: ${reference}'`;
  if (place === 'url') return name ? `'…?${name}=${reference}'` : `'${reference}' within the URL`;
  return name.startsWith('-') ? `${name} '${reference}'` : `'${reference}' within the argument`;
}
