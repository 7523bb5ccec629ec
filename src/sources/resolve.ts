import { existsSync } from 'node:fs';
import { usageError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { nameOfUrl } from '../core/names.ts';
import type { ServerSpec } from '../core/server.ts';
import { joinValue, parseOwnValue, parseValue } from '../core/values.ts';
import { absolute } from './lasting-paths.ts';
import { parsePackage } from './package-runners.ts';
import { nameOfProgram, programOf } from './program.ts';
import { commandSpec, serverAsItIs, transportOf } from './server.ts';
import type { Source, SourceRequest } from './types.ts';

const WEB_ADDRESS = /^https?:\/\//i;
const FORGE = /^(www\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)$/;
const DOWNLOAD = /\.(mcpb|dxt|tgz|tar\.gz|whl)$|[/.]server\.json$/i;
const PACKAGE = /^(npm|pypi):(.*)$/s;

/** Whether a word is a SOURCE by its form, which no server's name has, or names a file or folder. */
export function looksLikeSource(word: string, host: Host): boolean {
  return word === '-' || /[./\\:]/.test(word) || existsSync(absolute(word, host));
}

/** The servers that a SOURCE or a command stands for. Reads or fetches it, and asks what is missing. */
export async function resolveSource(request: SourceRequest, context: Context): Promise<Source[]> {
  const { host } = context;
  const { source, command = [] } = request;
  if (source === undefined && command.length > 0)
    return [fromCommand(command, { ...request, command: [] }, host)];
  if (source !== undefined && WEB_ADDRESS.test(source)) {
    const url = URL.parse(source);
    if (url && DOWNLOAD.test(url.pathname))
      return [await (await import('./url-file.ts')).fromUrlOfFile(url, request, context)];
    const name = nameOfUrl(joinValue(parseOwnValue(source), () => '0'));
    return [{ ...serverAsItIs(name, urlSpec(source, request), request, host), kind: 'url' }];
  }
  const [, registry, spec = ''] = PACKAGE.exec(source ?? '') ?? [];
  if (registry === 'npm' || registry === 'pypi') {
    const { packageSource } = await import('./packages.ts');
    return [await packageSource(parsePackage(registry, spec), request, context)];
  }
  if (source?.startsWith('registry:'))
    return [await (await import('./registry/source.ts')).fromRegistry(source, request, context)];
  if (source && /^(git\+|github:)/.test(source))
    return [await (await import('./git.ts')).fromGit(source, request, context)];
  if (source?.startsWith('docker:')) {
    const image = source.replace(/^docker:(\/\/)?/, '');
    return [(await import('./image.ts')).fromImage({ image }, request, host)];
  }
  const { fromPath, readingOnce } = await import('./path.ts');
  const { withAnswers } = await import('./asking.ts');
  return withAnswers(readingOnce(request, host), context, (whole) => fromPath(whole, context));
}

function fromCommand(words: readonly string[], request: SourceRequest, host: Host): Source {
  const [command = ''] = words;
  if (!command || WEB_ADDRESS.test(command)) {
    throw usageError('usage', 'A program must follow --.', 'A URL goes before --, as SOURCE.');
  }
  const values = words.map((word) => parseValue(word));
  const name = nameOfProgram(programOf(words));
  return { ...serverAsItIs(name, commandSpec(values), request, host), kind: 'command' };
}

function urlSpec(address: string, { transport }: SourceRequest): ServerSpec {
  const url = parseOwnValue(address);
  const parsed = URL.parse(joinValue(url, () => '0'));
  if (!parsed) {
    throw usageError(
      'bad-url',
      'That URL is not valid.',
      'Give one such as https://example.com/mcp.',
    );
  }
  refuseRepository(parsed);
  if (parsed.username || parsed.password) {
    const hint = "Send them in a header: -H 'Authorization: Basic ...'.";
    throw usageError('bad-url', 'Agents refuse a URL that holds a user name or password.', hint);
  }
  return { transport: transport ?? transportOf(address), url, headers: {} };
}

/** An agent that took a repository for an endpoint would only fail. */
function refuseRepository({ hostname, pathname }: URL): void {
  const isRepository =
    /\.git\/?$/.test(pathname) || (FORGE.test(hostname) && !pathname.startsWith('/api/'));
  if (!isRepository) return;
  throw usageError(
    'not-an-endpoint',
    'That URL is of a repository, and not of a running server.',
    'To build it, write git+ before its clone URL, and #REF or #REF:FOLDER after it.',
  );
}
