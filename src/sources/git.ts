import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CodedError, usageError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { deriveName } from '../core/names.ts';
import { pathWithin } from '../core/paths.ts';
import type { Standing } from '../releases/packages/types.ts';
import type { Origin } from '../state/types.ts';
import { checkOut, commitOf, git, type Repository } from '../system/remote-git.ts';
import { scratchFolder } from '../system/scratch.ts';
import { absolute } from './lasting-paths.ts';
import { fromFolder } from './path.ts';
import { refuseUnlessDeployed } from './server.ts';
import type { Source, SourceRequest } from './types.ts';

export interface GitSource extends Repository {
  /** Where the server is in the repository. Empty for its root. */
  folder: string;
}

const GITHUB = /^github:(\w[\w-]*\/(?!\.+$)[\w.-]+?)(?:\.git)?$/;
/** Git takes other forms too, and some of them name a program to run. */
const ADDRESS =
  /^(?:(?:https?|ssh|git):\/\/(?:[^\s/@]+@)?[\w[]\S*|file:\/\/.+|\w[\w.-]*@\w[\w.-]*:[^\s-]\S*)$/;
const REF = /^[\p{L}\p{N}_@][\p{L}\p{N}_./+@-]*$/u;
const FOLDER = /^((?!\.\.\/|\.git\/)[\p{L}\p{N}_.@ -]+\/)*$/iu;
const FORMS = 'Write git+https://HOST/REPO.git or github:OWNER/REPO, then #REF or #REF:FOLDER.';

/** Reads `git+URL` or `github:OWNER/REPO`, with `#REF`, `#REF:FOLDER` or `#:FOLDER` after it. */
export function parseGitSource(source: string, host: Host): GitSource {
  const [, place = '', ref, path = ''] = /^([^#]*)(?:#([^:]*)(?::(.*))?)?$/s.exec(source) ?? [];
  const url = urlOf(place, host);
  const folder = path.replace(/\/+$/, '');
  if (/^https?:\/\/[^/]*@|^\w+:\/\/[^/]*:[^/]*@|\?/.test(url)) {
    const hint = "Leave it out, and let git's credential helper or an SSH key sign in.";
    throw usageError('bad-url', "A repository's URL is kept, so it cannot hold a login.", hint);
  }
  if (!ADDRESS.test(url)) throw usageError('bad-url', 'That is no address of a repository.', FORMS);
  if ((ref && !REF.test(ref)) || !FOLDER.test(folder && `${folder}/`))
    throw usageError('bad-url', 'What follows # is no branch, tag, commit or folder.', FORMS);
  return { url, ref: ref || 'HEAD', folder };
}

function urlOf(place: string, host: Host): string {
  const repository = GITHUB.exec(place)?.[1];
  if (repository) return `https://github.com/${repository}.git`;
  const address = place.replace(/^git\+/, '');
  return /^[./~]/.test(address) ? pathToFileURL(absolute(address, host)).href : address;
}

export function showGitSource({ url, ref, folder }: GitSource): string {
  const fragment = (ref === 'HEAD' ? '' : ref) + (folder && `:${folder}`);
  return `git+${url}${fragment && `#${fragment}`}`;
}

/** Whether the ref has moved to another commit. */
export async function standingInGit(origin: Origin, context: Context): Promise<Standing> {
  const source = parseGitSource(origin.source, context.host);
  const commit = await commitOf(source, context).catch((error) => unreachable(source, error));
  return { latest: origin.version.startsWith(commit) ? undefined : commit };
}

function unreachable({ url }: GitSource, error: CodedError): never {
  if (error.code !== 'git') throw error;
  throw new CodedError('git-unreachable', `Cannot fetch ${url}:\n${error.message}`, error);
}

/** One commit of a repository, deployed like a folder. Nothing of it runs until the user agrees. */
export async function fromGit(
  text: string,
  request: SourceRequest,
  context: Context,
): Promise<Source> {
  const source = parseGitSource(text, context.host);
  refuseUnlessDeployed('A repository runs only once it is built on this machine.', request);
  const { url, ref, folder } = source;
  const repository = url.replace(/(\.git)?\/*$/, '');
  const top = join(scratchFolder(context), deriveName(repository.replace(/^.*[/:]/, '')));
  mkdirSync(top);
  context.onProgress?.(`Fetching ${url}`);
  const wanted = parseGitSource(
    showGitSource({ ...source, ref: request.version ?? ref }),
    context.host,
  );
  const commit = await checkOut(wanted, top, context).catch((error) => unreachable(source, error));
  const shown = showGitSource(source);
  await refuseOutwardLinks(top, shown, context);

  // Every commit and branch is the same server, so its data and credentials carry over.
  const sourceId = `git+${repository}${folder && `#:${folder}`}`;
  const server = await serverIn(
    join(top, folder),
    shown,
    { ...request, sourceId, link: false },
    context,
  );
  const { deployment } = server;
  const question = `Build and run commit ${commit.slice(0, 12)} of ${shown}? Its scripts, and those of its dependencies, run as you.`;
  return {
    ...server,
    kind: 'git',
    startFiles: undefined,
    origin: { source: shown, version: commit },
    consent: request.trust ? undefined : { question, flag: request.trial ? '--trust' : '--yes' },
    deployment: deployment && {
      ...deployment,
      recipe: { ...deployment.recipe, source: shown, contentId: commit, advice: undefined },
    },
    notes: [...server.notes, `${server.name} is pinned to commit ${commit}.`],
  };
}

/** A link would bring this user's own files into the copy. */
async function refuseOutwardLinks(top: string, shown: string, context: Context): Promise<void> {
  const listed = await git(['ls-files', '--stage', '-z'], top, context);
  for (const [, path = ''] of listed.matchAll(/(?:^|\0)120000 [^\t]*\t([^\0]*)/g)) {
    const link = join(top, path);
    if (!existsSync(link) || pathWithin(top, realpathSync(link)) !== undefined) continue;
    throw new CodedError('bad-repository', `${path} in ${shown} links to a file outside it.`, {
      hint: 'If you trust it, clone it and register the folder.',
    });
  }
}

async function serverIn(
  root: string,
  shown: string,
  request: SourceRequest,
  context: Context,
): Promise<Source> {
  const refusal = (code: string, problem: string): CodedError =>
    new CodedError(code, `${shown} ${problem}.`, {
      hint: 'If the server is in a subfolder, add #REF:FOLDER. Otherwise clone it, and register it from there.',
    });
  if (!existsSync(root)) throw refusal('no-project', 'has no such folder');
  const server = await fromFolder(root, request, context.host).catch((error) => {
    if (!/^(no-project|no-entry|missing-key)$/.test(error.code)) throw error;
    throw refusal('no-project', 'holds no Node or Python server that an agent can start');
  });
  if (server.http) throw refusal('no-project', 'holds an HTTP server, which you start yourself');
  return server;
}
