import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../root.mjs';
import { readFile } from './identity.ts';

/** The cli add-on's list in config.json. That file is never shipped, so the build keeps its list. */
export function allowedPrograms(): unknown {
  const needed = ['src/commands/defaults.ts', 'config.json'];
  if (!needed.every((file) => existsSync(join(ROOT, file)))) return undefined;
  return readFile('config.json', (text) => {
    const config = JSON.parse(text);
    if (config?.constructor !== Object) throw new Error('it must hold a JSON object.');
    // A misspelt "programs" would otherwise ship the whole default list.
    const known = ['version', 'programs', 'timeoutMs', 'usageLog'];
    const stranger = Object.keys(config).find((key) => !known.includes(key));
    if (stranger !== undefined) throw new Error(`"${stranger}" is not one of ${known.join(', ')}.`);
    return config.programs;
  });
}
