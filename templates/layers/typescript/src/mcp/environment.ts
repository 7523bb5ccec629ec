// Loaded before the tools, so that they see these variables even as they are imported.

import { fs, path } from './builtins.ts';
import { ConfigError } from './errors.ts';
import { ROOT } from './root.mjs';

loadEnvFile();
applyDefaults(import.meta.project?.defaults ?? {});

/** An empty value counts as none: that is how a bundle's host passes a field that was left blank. */
export function applyDefaults(defaults: Record<string, string>): void {
  for (const [name, value] of Object.entries(defaults)) process.env[name] ||= value;
}

/** Adds the variables in `.env` to the environment. Those that are already there win. */
function loadEnvFile(): void {
  const named = process.env.MCP_ENV_FILE?.trim();
  const file = named || path.join(ROOT, '.env');
  // A folder of that name is a Python environment.
  if (!named && (!fs.existsSync(file) || fs.statSync(file).isDirectory())) return;
  // Node 20 takes indentation, and any line without "=", as part of the next name.
  const text = readText(file)
    .replace(/\r\n?/g, '\n')
    .replace(/^[ \t]+/gm, '');
  const { parseEnv } = process.getBuiltinModule('node:util');
  for (const [name, value] of Object.entries(parseEnv(text))) {
    process.env[name.slice(name.lastIndexOf('\n') + 1)] ??= value;
  }
}

function readText(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(file));
  } catch (error) {
    throw new ConfigError(
      `Cannot read ${file}: ${(error as Error).message}. It must be readable and saved as UTF-8.`,
    );
  }
}
