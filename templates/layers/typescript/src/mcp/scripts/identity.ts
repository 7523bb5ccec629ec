import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import type { Identity } from '../catalog.ts';
import { ConfigError } from '../errors.ts';
import { ROOT } from '../root.mjs';

const SKILL_FILE = 'skill/SKILL.md';
const DESCRIPTION = { min: 20, max: 240 };
/** Agents cut longer instructions short. */
const MAX_BODY = 2000;

export function readIdentity(): Identity {
  const { version = '0.0.0' } = readFile('package.json', JSON.parse);
  return { ...readFile(SKILL_FILE, parseSkill), version };
}

export function readFile<T>(file: string, read: (text: string) => T): T {
  try {
    return read(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(join(ROOT, file))));
  } catch (error) {
    throw new ConfigError(`${file}: ${(error as Error).message}`);
  }
}

function parseFrontMatter(yaml: string): Record<string, unknown> | null {
  try {
    return parse(yaml, { schema: 'failsafe' });
  } catch (error) {
    throw new Error(
      `${(error as Error).message}\nIn YAML, put a value that holds a colon in quotes.`,
    );
  }
}

function parseSkill(text: string): Omit<Identity, 'version'> {
  const parts = /^\s*(---[ \t]*\n.*?\n)---[ \t]*(?:\n(.*))?$/s.exec(text.replace(/\r\n?/g, '\n'));
  const fields = parseFrontMatter(parts?.[1] ?? '');
  const [name, description] = [fields?.name, fields?.description].map((value) =>
    typeof value === 'string' ? value.trim() : '',
  );
  if (!name || !description) {
    throw new Error('begin it with a name and a description, between two lines of "---".');
  }
  const { length } = [...description];
  if (length < DESCRIPTION.min || length > DESCRIPTION.max) {
    throw new Error(
      `the description has ${length} characters; give it ${DESCRIPTION.min} to ${DESCRIPTION.max}.`,
    );
  }
  const instructions = (parts?.[2] ?? '').trim();
  const bodyLength = [...instructions].length;
  if (bodyLength > MAX_BODY) {
    throw new Error(`the body has ${bodyLength} characters; shorten it to at most ${MAX_BODY}.`);
  }
  return { name, description, instructions };
}
