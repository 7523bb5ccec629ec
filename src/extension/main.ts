import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ExtensionContext } from 'vscode';
import { currentHost } from '../core/host.ts';
import { Installation } from './installation.ts';

/** Returns as soon as the commands exist. Set-up continues in the background. */
export async function activate(context: ExtensionContext): Promise<void> {
  // Loaded late, as `uninstall` runs in a plain Node that has no `vscode` module. For the same
  // reason that module is taken with `require`: the bundler would move an `import` to the top.
  const { attachToEditor } = await import('./editor.ts');
  attachToEditor(context);
}

/** The editor runs this on its first start after the extension was uninstalled. */
export function uninstall(folder: string): Promise<void> {
  const { publisher, name } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  return new Installation({ folder, publisher, name, host: currentHost() }).uninstall();
}
