import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT, type Sandbox } from '../../support/sandbox.ts';
import type { Installed } from '../measure.ts';

export interface Trial {
  /** Puts the inputs back before each run. */
  prepare?: () => unknown;
  command?: string[];
  cwd?: string;
  library?: (library: any, options: object) => Promise<unknown>;
  /** In place of a command: work that a generated server does. */
  served?: () => Promise<unknown>;
  isRight: (result: any) => boolean;
  close?: () => unknown;
  /** How many runs count, where three would take too long. */
  rounds?: number;
}

export interface Workload {
  title: string;
  sizes: number[];
  setUp: (sandbox: Sandbox, size: number, installed: Installed) => Trial | Promise<Trial>;
}

export const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

export const builtLibrary = () => import(pathToFileURL(join(ROOT, 'dist/index.js')).href);

export function writeClaudeServers(
  sandbox: Sandbox,
  count: number,
  entry: (index: number) => object,
) {
  const mcpServers = Object.fromEntries(times(count, (index) => [`server-${index}`, entry(index)]));
  sandbox.write('~/.claude.json', JSON.stringify({ mcpServers }, null, 2));
}
