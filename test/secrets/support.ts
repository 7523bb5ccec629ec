import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';

/** `${secret:KEY}`, which as a plain string would look like a mistaken template. */
export const secretRef = (key: string) => `\${secret:${key}}`;

/** Every file under a folder that holds the text. */
export function filesHolding(text: string, folder: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => readFileSync(file).includes(text))
    .map((file) => relative(folder, file));
}
