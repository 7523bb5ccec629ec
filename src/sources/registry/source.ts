import lt from 'semver/functions/lt.js';
import valid from 'semver/functions/valid.js';
import { CodedError, usageError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { listOf } from '../../core/text.ts';
import type { Standing } from '../../releases/packages/types.ts';
import type { Origin } from '../../state/types.ts';
import type { Source, SourceRequest } from '../types.ts';
import {
  getVersion,
  getVersions,
  type Published,
  registryUrl,
  SERVER_NAME,
  SERVER_VERSION,
} from './client.ts';
import { getKnownVersion } from './known-versions.ts';

const PREFIX = 'registry:';

/** `registry:NAME[@VERSION]`. A deprecated version comes with a warning, and a deleted one not at all. */
export async function fromRegistry(
  text: string,
  request: SourceRequest,
  context: Context,
): Promise<Source> {
  const [, name = '', version = 'latest'] = /^registry:([^@]*)(?:@(.*))?$/s.exec(text) ?? [];
  if (!SERVER_NAME.test(name) || !SERVER_VERSION.test(version)) {
    throw usageError(
      'bad-server-name',
      `${text} is not the whole name of a server, such as registry:com.example/notes@1.2.0.`,
      'Find it with: mcp-install search WORDS',
    );
  }
  const registry = registryUrl(request.registry, context.host);
  context.onProgress?.(`Looking up ${name}`);
  const found = await getKnownVersion({ registry, name, version }, request, context);
  if (!found) throw await notFound(registry, name, version, context);
  if (found.status === 'deleted') throw deleted(found);

  const { fromRegistryEntry } = await import('../registry-entry.ts');
  const origin = { source: PREFIX + name, version: found.version, registry };
  const source = await fromRegistryEntry(found.server, name, request, context, origin);
  const warnings = [
    found.status === 'deprecated' && `${name} ${found.version} is deprecated${reasonOf(found)}`,
    found.isRemembered &&
      `The registry did not answer, so it is not known whether ${found.version} has been withdrawn.`,
  ];
  return { ...source, notes: [...warnings.flatMap((it) => it || []), ...source.notes] };
}

function reasonOf({ statusMessage }: Published): string {
  return statusMessage ? `: "${statusMessage}"` : '.';
}

function deleted(found: Published): CodedError {
  const message = `${found.name} ${found.version} was deleted from the registry${reasonOf(found)}`;
  return new CodedError('deleted-server', message, {
    hint: 'That is often done for malware or spam. Choose another version, or another server.',
  });
}

async function notFound(
  registry: string,
  name: string,
  version: string,
  context: Context,
): Promise<CodedError> {
  const all = await getVersions(registry, name, context);
  const offered = all.filter(({ status }) => status !== 'deleted').map((it) => it.version);
  if (offered.length > 0) {
    return new CodedError('no-such-version', `${name} has no version ${version} at ${registry}.`, {
      hint: `Choose one of ${listOf(offered, 10)}.`,
    });
  }
  if (all[0]) return deleted(all[0]);
  return new CodedError('no-such-server', `The registry at ${registry} has no ${name}.`, {
    hint: 'Find its name with mcp-install search WORDS, or name another registry with --registry.',
  });
}

/** Asks the registry that it came from, whichever is the default now. */
export async function standingInRegistry(origin: Origin, context: Context): Promise<Standing> {
  const registry = registryUrl(origin.registry, context.host);
  const name = origin.source.slice(PREFIX.length);
  const latest = await getVersion(registry, name, 'latest', context);
  const isLatest = latest?.version === origin.version;
  const own = isLatest ? latest : await getVersion(registry, name, origin.version, context);
  const statuses = { active: undefined, deprecated: 'deprecated', deleted: 'withdrawn' } as const;
  const status = statuses[own?.status ?? 'deleted'];
  const offered = isLatest || latest?.status === 'deleted' ? undefined : latest?.version;
  // A registry may hold back a pre-release, and only a withdrawn version is worth leaving for an older one.
  const isOlder = valid(offered) && valid(origin.version) && lt(offered ?? '', origin.version);
  return {
    latest: isOlder && status !== 'withdrawn' ? undefined : offered,
    status,
    message: own?.status === 'active' ? undefined : own?.statusMessage,
  };
}
