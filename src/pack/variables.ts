import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { tracesOf } from '../../templates/layers/typescript/src/mcp/scripts/secret-traces.ts';
import { readEnvFile } from '../core/env-file.ts';
import { CodedError } from '../core/errors.ts';
import type { Environment, Host } from '../core/host.ts';
import { MANIFEST_FILE, type Project, type Variable } from '../core/project.ts';
import { secretsIn } from '../secrets/detect.ts';
import { isSecretName } from '../secrets/names.ts';
import type { Files } from './types.ts';

/** A shorter value could be in the code by chance. */
const SHORTEST_SECRET = 12;
const FIELD_TYPES = {
  description: ['string'],
  required: ['boolean'],
  secret: ['boolean'],
  default: ['string', 'number', 'boolean'],
};

export function localSettings({ root }: Project): Environment {
  const file = join(root, '.env');
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return {};
  const bytes = readFileSync(file);
  if (isUtf8(bytes) && !bytes.includes(0)) return readEnvFile(file);
  throw new CodedError(
    'bad-project',
    `${file} is not UTF-8, so its secrets cannot be looked for.`,
    {
      hint: 'Save it as UTF-8. Windows PowerShell writes UTF-16 with >.',
    },
  );
}

/** The declared variables, as other people may see them. */
export function publicVariables({ variables }: Project): [string, Variable][] {
  return Object.entries(variables).map(([name, variable]) => {
    const { description, required, secret = isSecretName(name) } = variable;
    const fallback = secret ? undefined : variable.default?.toString();
    return [name, { description, required, secret, default: fallback }];
  });
}

/** Every artifact repeats the declarations, so they must be sound and fit to publish. */
export function checkDeclarations(project: Project, host: Host): void {
  for (const [name, variable] of Object.entries(project.variables)) {
    for (const [field, types] of Object.entries(FIELD_TYPES)) {
      const value = variable[field as keyof Variable];
      if (value === undefined || types.includes(typeof value)) continue;
      const message = `"${field}" of ${name} in ${MANIFEST_FILE} is not a ${types[0]}.`;
      throw new CodedError('bad-project', message, {
        hint: 'A variable looks like { "description": "Where", "required": true, "default": "eu" }.',
      });
    }
  }
  if (project.generator) refuseUnclearDefaults(project);
  const declared = JSON.stringify(publicVariables(project));
  refuseSecrets(new Map([[MANIFEST_FILE, declared]]), project, host);
}

/** The server would apply such a default, and an artifact would drop it as a secret's. */
function refuseUnclearDefaults({ variables }: Project): void {
  for (const [name, { secret, default: fallback }] of Object.entries(variables)) {
    if (secret !== undefined || fallback === undefined || !isSecretName(name)) continue;
    throw new CodedError('secret-in-package', `${name} has a default, and the name of a secret.`, {
      hint: `In ${MANIFEST_FILE}, give it "secret": true to drop the default, or false to ship it.`,
    });
  }
}

export function refuseSecrets(files: Files, project: Project, host: Host): void {
  const secrets = secretsOfProject(project, host);
  for (const [path, content] of files) {
    const bytes = Buffer.isBuffer(content) ? content : Buffer.from(content);
    const [name] = secrets.find(([, value]) => bytes.includes(value)) ?? [];
    if (!name) continue;
    throw new CodedError('secret-in-package', `${path} holds the value of ${name}.`, {
      hint: `Read ${name} from the environment at run time, and declare it as a secret in ${MANIFEST_FILE}.`,
    });
  }
}

/** Those that are declared, and those that a name or shape gives away, as a URL's password does. */
function secretsOfProject(project: Project, { env }: Host): [name: string, value: string][] {
  const local = localSettings(project);
  const declared = new Map(publicVariables(project));
  return [...new Set([...declared.keys(), ...Object.keys(local)])].flatMap((name) => {
    const { secret } = declared.get(name) ?? {};
    // The author has said that it is none, as of a key that is meant for browsers.
    if (project.variables[name]?.secret === false) return [];
    const texts = [local[name] ?? '', env[name] ?? ''];
    const values = secret
      ? texts
      : [...texts, declared.get(name)?.default ?? ''].flatMap((text) =>
          secretsIn(name, text).map(({ value }) => value),
        );
    return values
      .filter((value) => value.length >= SHORTEST_SECRET)
      .flatMap(tracesOf)
      .map((value): [string, string] => [name, value]);
  });
}
