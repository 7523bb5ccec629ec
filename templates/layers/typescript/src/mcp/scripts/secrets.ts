import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigError } from '../errors.ts';
import { ROOT } from '../root.mjs';
import { readFile } from './identity.ts';
import { MANIFEST_FILE } from './manifest.ts';
import { tracesOf } from './secret-traces.ts';

const SECRET_NAME = /(^|_)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$/i;
const URL_PASSWORD = /:\/\/[^/@:]*:([^/@]+)@/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----/;
/** A shorter value could be in a file by chance. */
const SHORTEST_SECRET = 12;

type Variables = Record<string, { secret?: boolean; default?: unknown } | undefined>;

/** Stops if a file holds the value of a declared secret, or of a credential in `.env`. */
export function refuseSecrets(files: string[], read: (file: string) => Buffer): void {
  const secrets = secretValues().map(([name, value]) => [name, tracesOf(value)] as const);
  for (const file of secrets.length > 0 ? files : []) {
    const bytes = read(file);
    const [name] = secrets.find(([, traces]) => traces.some((it) => bytes.includes(it))) ?? [];
    if (!name) continue;
    throw new ConfigError(
      `${file} holds the value of ${name}. Read it from the environment at run time, or declare it with "secret": false in ${MANIFEST_FILE}.`,
    );
  }
}

function secretValues(): [name: string, value: string][] {
  const variables: Variables = readFile(MANIFEST_FILE, JSON.parse).variables ?? {};
  return [...new Set([...Object.keys(variables), ...namesInEnvFile()])].flatMap((name) => {
    const { secret, default: fallback } = variables[name] ?? {};
    if (secret === false) return [];
    return [process.env[name] ?? '', String(fallback ?? '')]
      .map((text) =>
        secret || SECRET_NAME.test(name) || PRIVATE_KEY.test(text)
          ? text
          : URL_PASSWORD.exec(text)?.[1],
      )
      .flatMap((value) => (value && value.length >= SHORTEST_SECRET ? [[name, value]] : []));
  });
}

function namesInEnvFile(): string[] {
  const file = join(ROOT, '.env');
  if (!existsSync(file) || !statSync(file).isFile()) return [];
  return readFile('.env', (text) => {
    // As in UTF-16 with no byte-order mark, where no value would be recognised.
    if (text.includes('\0')) throw new Error('save it as UTF-8.');
    return text.match(/\w+(?=[ \t]*=)/g) ?? [];
  });
}
