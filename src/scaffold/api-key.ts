import type { GeneratedFile } from './files.ts';

const KEY_LINE = /^MCP_API_KEY=.*/m;
const KEY_BYTES = 32;

/**
 * `.env` with a key of its own, where git is known to ignore it: the example settings, or the
 * `present` file with one more line.
 */
export function envFileWithKey(read: (path: string) => string, present?: Buffer): GeneratedFile[] {
  const example = read('.env.example');
  const ignored = /^\/?\.env\*?\s*$/m.test(read('.gitignore'));
  if (!KEY_LINE.test(example) || !ignored) return [];
  const key = Buffer.from(crypto.getRandomValues(new Uint8Array(KEY_BYTES))).toString('base64url');
  const line = `MCP_API_KEY=${key}`;
  if (!present) return [{ path: '.env', content: example.replace(KEY_LINE, line), mode: 0o600 }];

  const text = present.toString();
  if (/^\s*(export\s+)?MCP_API_KEY\s*=/m.test(text)) return [];
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const added = `${/(^|\n)$/.test(text) ? '' : eol}${line}${eol}`;
  const content = Buffer.concat([present, Buffer.from(added)]);
  return [{ path: '.env', content, before: present, mode: 0o600 }];
}
