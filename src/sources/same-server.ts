import { existsSync } from 'node:fs';
import { dirname, isAbsolute } from 'node:path';
import type { Host } from '../core/host.ts';
import { findUpward } from '../core/project.ts';
import type { ServerSpec } from '../core/server.ts';
import { showValue } from '../core/values.ts';
import { readRecord } from '../releases/record.ts';
import { deploymentFolder, deploymentOf, pathWithin } from '../releases/store.ts';
import { type Program, programOf } from './program.ts';

/**
 * Whether registering `next` over `old` is an update, which keeps its credentials: they are the
 * same program, package or URL origin, whatever their versions and arguments. `nextSource` is
 * where `next` is about to be deployed from.
 */
export async function sameServer(
  old: ServerSpec,
  next: ServerSpec,
  host: Host,
  nextSource?: string,
): Promise<boolean> {
  const [oldName, nextName] = [deploymentOf(old, host), deploymentOf(next, host)];
  if (oldName && oldName === nextName) return true;
  const sourceOf = (name?: string): string | undefined =>
    name && readRecord(deploymentFolder(host, name))?.source;
  const [oldSource, newSource] = [sourceOf(oldName), nextSource ?? sourceOf(nextName)];
  const [before, after] = [identify(old), identify(next)];
  if (oldSource) return newSource ? newSource === oldSource : startsFileIn(oldSource, after);
  if (newSource && isAbsolute(before.id)) return startsFileIn(newSource, before);

  // The launcher takes over from a relative path that someone wrote by hand.
  if (after.kind === 'launcher' && before.kind === 'script') return !isAbsolute(before.id);
  if (before.kind !== after.kind) return false;
  if (before.id === after.id) return true;
  if (before.kind === 'program') return before.via !== 'uv' && before.via === after.via;
  if (before.kind !== 'script' || language(before) !== language(after)) return false;
  // A relative path says only which interpreter ran it.
  if (!isAbsolute(before.id)) return true;
  if (!isAbsolute(after.id)) return false;
  const renamed = !existsSync(before.id) && dirname(before.id) === dirname(after.id);
  const project = projectOf(before.id, host);
  return renamed || (project !== undefined && project === projectOf(after.id, host));
}

function identify(spec: ServerSpec): Program {
  if (spec.transport === 'stdio') return programOf([spec.command, ...spec.args].map(showValue));
  const url = showValue(spec.url);
  return { kind: 'url', id: URL.parse(url)?.origin ?? url, via: '' };
}

function startsFileIn(source: string, { id }: Program): boolean {
  return isAbsolute(id) && pathWithin(source, id) !== undefined;
}

function language({ via }: Program): string {
  return via.replace(/^py.*/, 'python').replace(/^(tsx|ts-node|bun|deno)$/, 'node');
}

function projectOf(script: string, { home }: Host): string | undefined {
  const roots = ['package.json', 'pyproject.toml'].flatMap((it) => findUpward(script, it) ?? []);
  return roots.filter((it) => it !== home).sort((a, b) => b.length - a.length)[0];
}
