import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Transport } from '@modelcontextprotocol/client';
import { ROOT } from '../root.mjs';

export const ENTRY = join(ROOT, 'dist/index.js');

export interface LaunchOptions {
  /** Variables for the server, which inherits only the basics, such as PATH. */
  env?: Record<string, string>;
  /** Arguments after `dist/index.js`. */
  args?: string[];
}

/** A running server, as `transport.ts` starts it. */
export interface Launched {
  transport: Transport;
  stderr(): string;
  stop(): Promise<void>;
}

/** An empty data folder, so that no test sees or harms real data. */
export function temporaryData(): { MCP_DATA_DIR: string; remove(): void } {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-data-'));
  const remove = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  return { MCP_DATA_DIR: folder, remove };
}
