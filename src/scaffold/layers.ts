import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../core/package-files.ts';
import type { GeneratedFile } from './files.ts';

const LAYERS = packageFile('templates', 'layers');

/** The layers whose every `+`-joined feature holds, the most general first. */
export function layersFor(features: readonly string[]): string[] {
  const rank = (layer: string): number =>
    layer.split('+').reduce((sum, feature) => sum + 2 ** features.indexOf(feature), 0);
  return readdirSync(LAYERS)
    .filter((layer) => layer.split('+').every((feature) => features.includes(feature)))
    .sort((a, b) => rank(a) - rank(b));
}

export function readLayer(layer: string): GeneratedFile[] {
  const read = (folder: string): GeneratedFile[] =>
    readdirSync(join(LAYERS, layer, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = folder + entry.name;
      if (entry.isDirectory()) return read(`${path}/`);
      return { path, content: readFileSync(join(LAYERS, layer, path)) };
    });
  return read('');
}
