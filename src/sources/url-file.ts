import { CodedError, usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { isObject } from '../core/objects.ts';
import type { Standing } from '../releases/packages/types.ts';
import type { Origin } from '../state/types.ts';
import { download, requireFile } from './download.ts';
import { httpGet, jsonOf, showUrl } from './http-get.ts';
import { parseListing } from './registry/listing.ts';
import { refuseUnlessDeployed } from './server.ts';
import type { Source, SourceRequest } from './types.ts';

/** The URL of a bundle, a tarball, a wheel or a `server.json`. `#sha256=HEX` says what a download must be. */
export async function fromUrlOfFile(
  url: URL,
  request: SourceRequest,
  context: Context,
): Promise<Source> {
  const shown = showUrl(url);
  const isListing = /\.json$/i.test(url.pathname);
  const expected = /^#sha256=([\da-f]{64})$/i.exec(url.hash)?.[1];
  if (url.hash && (isListing || !expected)) {
    const hint = 'Only a bundle, tarball or wheel takes one: #sha256= and 64 hexadecimal digits.';
    throw usageError('bad-url', 'What follows # in that URL cannot be checked.', hint);
  }
  if (isListing) {
    const json = await fetchListing(url, context);
    const { version } = parseListing(json, shown);
    if (request.version !== undefined && request.version !== version) {
      const message = `${shown} states version ${version}, and not ${request.version}.`;
      const hint = 'Register the URL of the version that you want, or run mcp-install undo.';
      throw new CodedError('no-such-version', message, { hint });
    }
    // A query or a login may hold a credential, which is not ours to keep.
    const isKept = version !== undefined && !url.search && !url.username;
    const origin = isKept ? { source: shown, version } : undefined;
    const { fromRegistryEntry } = await import('./registry-entry.ts');
    return fromRegistryEntry(json, shown, request, context, origin);
  }

  refuseUnlessDeployed('A download runs only once it is unpacked on this machine.', request);
  const { file, sha256 } = await download(url, expected, context);
  if (!/\.(mcpb|dxt)$/i.test(url.pathname)) {
    const { fromArchive } = await import('./archive.ts');
    const { deployment, ...source } = await fromArchive(file, request, context);
    // The file is gone once the command ends, so it is known by its address.
    const recipe = deployment && { ...deployment.recipe, source: shown };
    return { ...source, deployment: recipe && { ...deployment, recipe } };
  }
  const { fromBundle } = await import('./bundle.ts');
  const { withAnswers } = await import('./asking.ts');
  const from = { source: shown, contentId: sha256 };
  return withAnswers(request, context, (whole) => fromBundle(file, whole, context.host, { from }));
}

async function fetchListing(url: URL, context: Context): Promise<unknown> {
  context.onProgress?.(`Reading ${showUrl(url)}`);
  const json = await httpGet(url, { mostMegabytes: 4 }, context, (reply) =>
    jsonOf(requireFile(url, reply)),
  );
  // The registry's API wraps it.
  return isObject(json) && isObject(json.server) ? json.server : json;
}

/** The version that a `server.json` at a URL states now. */
export async function standingAtUrl(origin: Origin, context: Context): Promise<Standing> {
  const json = await fetchListing(new URL(origin.source), context);
  const { version } = parseListing(json, origin.source);
  return { latest: version === origin.version ? undefined : version };
}
