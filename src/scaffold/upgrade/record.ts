import { createHash } from 'node:crypto';
import type { JsonObject } from '../../config/types.ts';
import { CodedError, messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/objects.ts';
import { assertSafePath, type GeneratedFile, type ReadFile, textOf } from '../files.ts';
import type { Choices } from '../variables.ts';

export const RECORD_FORMAT = 1;
const LINE_DIGEST_LENGTH = 6;

/** What the templates were filled in with. The template and its add-ons are in the manifest. */
export interface RecordedChoices
  extends Omit<Choices, 'template' | 'transports' | 'addons' | 'ci'> {
  pipelines: string[];
}

/** What the generator wrote into a project, so that an upgrade can tell what its owner changed. */
export interface GenerationRecord {
  format: typeof RECORD_FORMAT;
  /** Of the latest change in behaviour that the project has. */
  revision: number;
  choices: RecordedChoices;
  /** Digests of the files that are always ours. */
  plumbing: Record<string, string>;
  /** Digests of the files that are ours while they are unedited. */
  starters: Record<string, string>;
  /** For each text file that we share, the line digests of each of our sections. */
  sections: Record<string, Record<string, string>>;
  /** For each settings file that we share, our values. */
  settings: Record<string, JsonObject>;
}

/** `module` is the package of a Python project. */
export function recordPath(module: string | undefined): string {
  return `src/${module ? `${module}/mcp_support` : 'mcp'}/generated.json`;
}

/** Git and editors change line endings and add a byte-order mark by themselves. That is no edit. */
export function plainText(content: string | Uint8Array): string {
  return textOf(content)
    .replace(/^\ufeff/, '')
    .replaceAll('\r\n', '\n');
}

export function digestOf(content: string | Uint8Array): string {
  return createHash('sha256').update(plainText(content)).digest('hex').slice(0, 16);
}

export function lineDigests(lines: string[]): string[] {
  return lines.map((line) => digestOf(line.trimEnd()).slice(0, LINE_DIGEST_LENGTH));
}

export function recordFile(record: GenerationRecord, read?: ReadFile): GeneratedFile {
  const path = recordPath(record.choices.module);
  return { path, content: `${JSON.stringify(record, null, 2)}\n`, before: read?.(path) };
}

export function readRecord(read: ReadFile, module?: string): GenerationRecord | undefined {
  const path = recordPath(module);
  const bytes = read(path);
  if (!bytes) return undefined;
  try {
    const text = textOf(bytes);
    const record = JSON.parse(text);
    if (record.format !== RECORD_FORMAT) throw new Error(`its format is ${record.format}`);
    const { choices, plumbing, starters, sections, settings } = record;
    if (![choices, plumbing, starters, sections, settings].every(isObject)) {
      throw new Error('a part of it is missing');
    }
    // These are the paths that an upgrade may delete or rewrite.
    Object.keys({ ...plumbing, ...starters, ...sections, ...settings }).forEach(assertSafePath);
    // A package that was renamed has taken its record along.
    const renamed = new RegExp(`\\b${/^\w+$/.exec(choices.module)}\\b`, 'g');
    return module ? JSON.parse(text.replace(renamed, () => module)) : record;
  } catch (cause) {
    throw new CodedError('bad-record', `Cannot use ${path}: ${messageOf(cause)}`, {
      hint: 'Restore it from version control, or delete it. If a newer create-mcp-server wrote it, use that one.',
      cause,
    });
  }
}
