import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import type { Environment } from './host.ts';

/** A project's `.env`, read as its server reads it. A missing file sets nothing. */
export function readEnvFile(file: string): Environment {
  const text = existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : '';
  // Node 20 takes indentation, and any line without "=", as part of the next name.
  const entries = Object.entries(parseEnv(text.replace(/\r\n?/g, '\n').replace(/^[ \t]+/gm, '')));
  return Object.fromEntries(entries.map(([name, value]) => [name.replace(/^.*\n/s, ''), value]));
}
