import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'rolldown';

const PACKAGE_FOLDER = /^[^\0]*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;

/** Writes the licence of every package that went into the builds which share this plugin. */
export function thirdPartyLicences(file: string): Plugin {
  const folders = new Set<string>();
  return {
    name: 'third-party-licences',
    writeBundle(): void {
      for (const id of this.getModuleIds()) {
        const folder = PACKAGE_FOLDER.exec(id)?.[0];
        if (folder) folders.add(folder);
      }
      writeFileSync(file, [...folders].sort().map(notice).join('\n'));
    },
  };
}

function notice(folder: string): string {
  const { name, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  const text = file ? readFileSync(join(folder, file), 'utf8') : license;
  return `## ${name}\n\n${text.trim()}\n`;
}
