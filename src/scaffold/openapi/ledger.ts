import { createHash } from 'node:crypto';
import { CodedError, messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/objects.ts';
import type { AddonTarget } from '../addon.ts';
import { nodeOf } from './description.ts';

export const LEDGER_FILE = 'src/apis/imports.json';
const FORMAT_VERSION = 2;
/** Version 1 has none of the optional fields but `baseUrl`, and is read as it is. */
const READABLE_VERSIONS = [1, FORMAT_VERSION];

/** What an import of one API wrote, so that the next can tell which files the user has edited. */
export interface Imported {
  title: string;
  /** As given with --base-url. */
  baseUrl?: string;
  /** As given with --max-tokens, or 0 after --force. */
  maxTokens?: number;
  /** The operations that --reads declared to change nothing. */
  reads?: string[];
  /** The names of the tools that find, describe and call an operation. */
  searchTools?: string[];
  /** The tool of each operation, such as `GET /pets`. */
  tools: Record<string, string>;
  digests: Record<string, string>;
}

export type Ledger = Map<string, Imported>;

export function readLedger({ read }: AddonTarget): Ledger {
  const text = read(LEDGER_FILE);
  if (text === undefined) return new Map();
  try {
    const { version, apis } = JSON.parse(text);
    if (!READABLE_VERSIONS.includes(version)) throw new Error(`its format is version ${version}`);
    const entries = Object.entries(nodeOf(apis)) as [string, Imported][];
    const isSound = ({
      tools,
      digests,
      searchTools = [],
      reads = [],
      maxTokens = 0,
    }: Imported): boolean =>
      isObject(digests) &&
      isObject(tools) &&
      Array.isArray(reads) &&
      Number.isSafeInteger(maxTokens) &&
      [...Object.values(tools), ...searchTools].every((name) => /^\w+$/.test(name));
    if (!entries.every(([, imported]) => isSound(imported))) throw new Error('an entry is damaged');
    return new Map(entries);
  } catch (cause) {
    throw new CodedError('openapi-ledger', `Cannot use ${LEDGER_FILE}: ${messageOf(cause)}.`, {
      hint: 'Restore it from version control. If a newer create-mcp-server wrote it, use that one.',
      cause,
    });
  }
}

export function ledgerSource(ledger: Ledger): string {
  return `${JSON.stringify({ version: FORMAT_VERSION, apis: Object.fromEntries(ledger) }, null, 2)}\n`;
}

/** Git on Windows changes line endings by itself, which is no edit. */
export function digestOf(text: string): string {
  return createHash('sha256').update(text.replaceAll('\r\n', '\n')).digest('hex').slice(0, 16);
}
