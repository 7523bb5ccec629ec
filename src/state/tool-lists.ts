import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../core/hash.ts';
import type { Host } from '../core/host.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { makePrivateFolder, parseState, STATE_VERSION, stateFolder } from './folder.ts';

// Tool definitions run to megabytes, so a record holds only the name of a file, which is its digest.
// The files never change, and so `undo` finds the earlier one.

export interface ToolDefinition extends Record<string, unknown> {
  name: string;
}

const DAMAGE_HINT = 'Delete that file, then run mcp-install doctor --accept-tools.';

function fileOf(id: string, host: Host): string {
  return join(stateFolder(host), 'tools', `${id}.json`);
}

/** Returns the id by which to read them. */
export function saveToolList(tools: ToolDefinition[], host: Host): string {
  const text = JSON.stringify({ version: STATE_VERSION, tools });
  const id = sha256().update(text).digest('hex').slice(0, 24);
  const file = fileOf(id, host);
  if (existsSync(file)) return id;
  makePrivateFolder(dirname(file));
  writeAtomically(file, text, { mode: 0o600 });
  return id;
}

export function readToolList(id: string | undefined, host: Host): ToolDefinition[] | undefined {
  const file = id && fileOf(id, host);
  if (!file || !existsSync(file)) return undefined;
  return parseState(readFileSync(file, 'utf8'), file, DAMAGE_HINT, ({ tools }) => [...tools]);
}
