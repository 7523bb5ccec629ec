// Writes the templates of 0.1.0, from git history, to the archive that `upgrade` compares with.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { brotliCompressSync } from 'node:zlib';
import { ARCHIVE_FILE, type Archive } from '../src/scaffold/upgrade/first-release.ts';

const COMMIT = '36e96eb';

const checkout = mkdtempSync(join(tmpdir(), 'first-release-'));
const input = execFileSync('git', ['archive', COMMIT], { maxBuffer: 2 ** 26 });
execFileSync('tar', ['-x'], { cwd: checkout, input });

const archive: Archive = { layers: {}, toolchains: {} };
const layers = join(checkout, 'templates/layers');
for (const path of readdirSync(layers, { recursive: true, encoding: 'utf8' }).sort()) {
  if (!statSync(join(layers, path)).isFile()) continue;
  const [layer = '', ...rest] = path.split(sep);
  archive.layers[layer] ??= {};
  archive.layers[layer][rest.join('/')] = readFileSync(join(layers, path), 'utf8');
}
const toolchains = pathToFileURL(join(checkout, 'src/scaffold/toolchains.ts'));
const { TOOLCHAINS, pipelineFor } = await import(toolchains.href);
for (const name of Object.keys(TOOLCHAINS)) {
  archive.toolchains[name] = {
    packageManager: { name, ...TOOLCHAINS[name] },
    pipeline: pipelineFor(name),
  };
}

writeFileSync(join('templates', ARCHIVE_FILE), brotliCompressSync(JSON.stringify(archive)));
rmSync(checkout, { recursive: true });
