import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError, messageOf } from '../core/errors.ts';

export const RECORD_FILE = '.deployment.json';
export const RECORD_FORMAT = 1;
/** The link, in a deployed folder, to its Python environment. */
export const ENVIRONMENT_LINK = '.venv';

export type Runtime = 'node' | 'python' | 'native';

/** The files whose change makes a deployed copy out of date. */
export interface Inputs {
  root: string;
  paths: string[];
  skip?: string[];
}

/** What we put in a deployed folder, and where from. Every other file there is the user's. */
export interface DeploymentRecord {
  format: number;
  release: string;
  source: string;
  sourceId: string;
  version?: string;
  runtime: Runtime;
  /** The file that agents start. */
  entry: string;
  /** Files that earlier releases started. Other agents may still name them, so they lead to `entry`. */
  formerEntries: string[];
  /** Each path with its digest. */
  files: Record<string, string>;
  /** The folder that `ENVIRONMENT_LINK` points to. */
  environment?: string;
  inputs: Inputs;
  inputsDigest: string;
  /** Stands for code that someone put there by hand, so that `undo` can bring it back. */
  foundThere?: boolean;
}

function isInside(path: unknown): boolean {
  return typeof path === 'string' && !/^[\\/]|^\w:|(^|[\\/])\.\.([\\/]|$)/.test(path);
}

export function readRecord(folder: string): DeploymentRecord | undefined {
  const file = join(folder, RECORD_FILE);
  if (!existsSync(file)) return undefined;
  let record: DeploymentRecord;
  try {
    record = JSON.parse(readFileSync(file, 'utf8'));
    if (record.format <= RECORD_FORMAT || !record.format) {
      // These paths get deleted, so they must not lead anywhere else.
      const paths = [record.release, record.entry, ...record.formerEntries];
      if ([...paths, ...Object.keys(record.files)].every(isInside)) return record;
      throw new Error('it names a file outside its folder');
    }
  } catch (cause) {
    throw new CodedError('bad-deployment', `Cannot read ${file}: ${messageOf(cause)}`, {
      hint: 'Delete that file, then register the server again with --force.',
      cause,
    });
  }
  throw new CodedError('newer-format', `A newer release of mcp-install deployed ${folder}.`, {
    hint: 'Upgrade mcp-install, then run the command again.',
  });
}

/** The paths that are ours in a deployed folder, less the record. */
export function pathsOf(record: DeploymentRecord | undefined): string[] {
  if (!record) return [];
  const link = record.environment ? [ENVIRONMENT_LINK] : [];
  return [...Object.keys(record.files), ...record.formerEntries, ...link];
}
