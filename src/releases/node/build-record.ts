import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError, messageOf } from '../../core/errors.ts';
import { BUILT_ENTRY } from '../../core/project.ts';

const RECORD = 'dist/build.json';
const PRELUDE = 'dist/prelude.js';
const FORMAT = 1;

/** What a generated project's build says that it needs beside its own files. */
export interface BuildRecord {
  /** Shipped as installed, each with all that it depends on. */
  packages: string[];
  native?: Native;
}

/** The one system that the packages are compiled for. */
export interface Native {
  platform: string;
  arch: string;
  musl: boolean;
  /** The major version of Node, if an addon works with no other. */
  node?: number;
  addons: { name: string }[];
  programs: string[];
}

/** A build that is one file writes no record. */
export function readBuildRecord(root: string): BuildRecord {
  const file = join(root, RECORD);
  if (!existsSync(file)) return { packages: [] };
  try {
    const { format, packages, native } = JSON.parse(readFileSync(file, 'utf8'));
    if (format !== FORMAT) throw new Error(`its format is ${format}`);
    return { packages: [...packages], native };
  } catch (cause) {
    throw new CodedError('bad-project', `Cannot use ${file}: ${messageOf(cause)}`, {
      hint: 'Build the project again. If a newer create-mcp-server wrote it, use that one.',
      cause,
    });
  }
}

export function builtFiles(root: string): string[] {
  return existsSync(join(root, RECORD)) ? [BUILT_ENTRY, PRELUDE, RECORD] : [BUILT_ENTRY];
}
