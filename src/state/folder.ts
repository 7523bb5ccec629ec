import { mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { CodedError, messageOf } from '../core/errors.ts';
import type { Host } from '../core/host.ts';

export const STATE_VERSION = 2;
export const DAMAGE_HINT =
  'Nothing was changed. Correct that file, or move it away to start without what it holds.';

/** Where we keep our own records. No agent takes this folder as a sign that it is installed. */
export function stateFolder({ home, env, platform }: Host): string {
  const [variable, ...usual] =
    platform === 'win32'
      ? ['LOCALAPPDATA', 'AppData', 'Local']
      : ['XDG_STATE_HOME', '.local', 'state'];
  const moved = env[variable];
  return join(moved && isAbsolute(moved) ? moved : join(home, ...usual), 'mcp-install');
}

export function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
}

/** Parses one of our records. `read` throws at whatever is not as we write it. */
export function parseState<T>(
  text: string,
  file: string,
  hint: string,
  // biome-ignore lint/suspicious/noExplicitAny: `read` is what checks it
  read: (stored: any) => T,
): T {
  try {
    const stored = JSON.parse(text);
    if (!(stored.version > STATE_VERSION)) return read(stored);
  } catch (cause) {
    // The parser's own message quotes the text, which may hold a credential.
    const reason =
      cause instanceof SyntaxError || cause instanceof TypeError ? '' : `: ${messageOf(cause)}`;
    throw new CodedError('bad-state', `${file} is damaged${reason}.`, { hint });
  }
  throw new CodedError('newer-format', `${file} was written by a newer mcp-install.`, {
    hint: 'Upgrade this copy of mcp-install, then run the command again.',
  });
}
