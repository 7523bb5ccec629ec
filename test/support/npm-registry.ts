import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { execaSync } from 'execa';
import type { Sandbox } from './sandbox.ts';

interface Release {
  /** By path in the package. `index.js` is its command, unless the manifest says otherwise. */
  files: Record<string, string>;
  manifest?: object;
  date?: string;
}

/** An npm registry on loopback, which the sandbox's own `.npmrc` names. */
export async function startNpmRegistry(sandbox: Sandbox) {
  const packages = new Map<string, any>();
  const tarballs = new Map<string, Buffer>();
  const server = createServer(({ url = '' }, response) => {
    const path = decodeURIComponent(url.slice(1));
    const body = tarballs.get(path) ?? JSON.stringify(packages.get(path));
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' });
    response.end(body ?? '{"error":"Not found"}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  sandbox.write('~/.npmrc', `registry=${url}\n`);
  function stop() {
    server.close();
    server.closeAllConnections();
  }

  return {
    url,
    stop,
    /** The package's document, to deprecate or withdraw a version in. */
    document: (name: string) => packages.get(name),
    /** Makes this version the latest, and returns its tarball. */
    publish(name: string, version: string, { files, manifest, date = '2025-01-01' }: Release) {
      const folder = join(sandbox.root, 'published', name, version);
      const whole = { name, version, bin: 'index.js', ...manifest };
      for (const [path, text] of Object.entries({
        ...files,
        'package.json': JSON.stringify(whole),
      })) {
        mkdirSync(dirname(join(folder, 'package', path)), { recursive: true });
        writeFileSync(join(folder, 'package', path), text);
      }
      execaSync('tar', ['-czf', 'package.tgz', 'package'], { cwd: folder });
      const [bytes, path] = [
        readFileSync(join(folder, 'package.tgz')),
        `${name}/-/${name.replace(/.*\//, '')}-${version}.tgz`,
      ];
      tarballs.set(path, bytes);
      const document = packages.get(name) ?? { name, versions: {}, time: {} };
      const dist = { tarball: url + path, integrity: `sha512-${hash('sha512', bytes, 'base64')}` };
      document.versions[version] = { ...whole, dist };
      document.time[version] = new Date(date).toISOString();
      packages.set(name, { ...document, 'dist-tags': { latest: version } });
      return join(folder, 'package.tgz');
    },
  };
}

/** One that stops with the test. */
export async function npmRegistry(sandbox: Sandbox) {
  const registry = await startNpmRegistry(sandbox);
  (await import('vitest')).onTestFinished(registry.stop);
  return registry;
}
