import { isUtf8 } from 'node:buffer';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { CodedError, usageError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { shellWord } from '../core/printable.ts';
import { findUpward, hasFeature, isHttpOnly, MANIFEST_FILE, readProject } from '../core/project.ts';
import { closest } from '../core/suggest.ts';
import { findProgram } from '../system/programs.ts';
import { absolute } from './lasting-paths.ts';
import { fromLocal } from './local.ts';
import { generatedProject, nodeProject } from './node-project.ts';
import { nodeScript } from './node-script.ts';
import type { Source, SourceRequest } from './types.ts';

const PYTHON_SIGNS = ['pyproject.toml', 'requirements.txt'];
const KINDS =
  'Give a folder, a script, a URL, npm:PKG, pypi:PKG, registry:NAME, git+URL, docker:IMAGE, a snippet, a server.json or an .mcpb.';
const TEXT_ENDING = /^\.(jsonc?|toml|ya?ml|md|txt)$/;
const LARGEST_SNIPPET = 16 * 2 ** 20;

/** A pipe, as from `<(pbpaste)`, can be read only once, so its text joins the request. */
export function readingOnce(request: SourceRequest, host: Host): SourceRequest {
  const path = request.source && absolute(request.source, host);
  if (!path || !existsSync(path) || !statSync(path).isFIFO()) return request;
  return { ...request, source: '-', text: new TextDecoder().decode(readFileSync(path)) };
}

/** The servers of a SOURCE that is a path, `-` or left out. */
export async function fromPath(request: SourceRequest, context: Context): Promise<Source[]> {
  const { host } = context;
  const { source } = request;
  if (source === '-') return fromText(request.text ?? '', 'stdin', request, context);
  const typed = source === undefined ? projectAround(host) : absolute(source, host);
  if (source === '' || !existsSync(typed)) throw notFound(source ?? '', typed, host);
  const stats = statSync(typed);
  const path = realpathSync(typed);
  if (stats.isDirectory()) return [await fromFolder(path, request, host)];
  if ([MANIFEST_FILE, 'package.json', ...PYTHON_SIGNS].includes(basename(path))) {
    return [await fromFolder(dirname(path), request, host)];
  }

  const ending = extname(path).toLowerCase();
  if (/^\.(mcpb|dxt)$/.test(ending)) {
    const { fromBundle } = await import('./bundle.ts');
    return [await fromBundle(path, request, host)];
  }
  if (/\.(tgz|tar\.gz|whl)$/i.test(path)) {
    const { fromArchive } = await import('./archive.ts');
    return [await fromArchive(path, request, context)];
  }
  if (ending === '.vsix') {
    const hint = `It registers itself once installed: code --install-extension ${shellWord(path)}`;
    throw usageError('unsupported-source', `${path} is an editor extension.`, hint);
  }
  if (ending === '.py') {
    const { pythonScript } = await import('./python-script.ts');
    return [fromLocal(pythonScript(path, host), request, host)];
  }
  if (/^\.[cm]?[jt]s$/.test(ending)) return [fromLocal(nodeScript(path), request, host)];

  const bytes = stats.size > LARGEST_SNIPPET ? undefined : readFileSync(path);
  const opening = bytes?.toString('latin1', 0, 100) ?? '';
  if (!ending && /^#!.*\bnode\b/.test(opening)) return [fromLocal(nodeScript(path), request, host)];
  if (!bytes || opening.startsWith('#!') || (!TEXT_ENDING.test(ending) && bytes.includes(0))) {
    throw usageError(
      'unsupported-source',
      `${path} is neither a Node or Python script nor a snippet.`,
      `A program goes after --, as in: mcp-install register -- ${shellWord(path)}`,
    );
  }
  if (!isUtf8(bytes)) {
    throw new CodedError('bad-encoding', `${path} is not UTF-8 text.`, {
      hint: 'Save it as UTF-8, then run the command again.',
    });
  }
  return fromText(new TextDecoder().decode(bytes), path, request, context);
}

async function fromText(
  text: string,
  origin: string,
  request: SourceRequest,
  context: Context,
): Promise<Source[]> {
  const { fromSnippet } = await import('./snippet.ts');
  return fromSnippet(text, origin, request, context);
}

export async function fromFolder(
  root: string,
  request: SourceRequest,
  host: Host,
): Promise<Source> {
  const has = (file: string): boolean => existsSync(join(root, file));
  const project = has(MANIFEST_FILE) ? await readProject(root) : undefined;
  if (project && isHttpOnly(project)) {
    const { fromHttpProject } = await import('./http-project.ts');
    return fromHttpProject(project, request);
  }
  if (project && !hasFeature(project, 'python'))
    return fromLocal(generatedProject(project), request, host);
  // Either kind of project may carry the other's file for its tools.
  const isPython =
    has('pyproject.toml') &&
    /^\[(project|tool\.poetry)\]/m.test(readFileSync(join(root, 'pyproject.toml'), 'utf8'));
  if (has('package.json') && !isPython) return fromLocal(nodeProject(root), request, host);
  if (PYTHON_SIGNS.some(has)) {
    const { pythonProject } = await import('./python-project.ts');
    return fromLocal(pythonProject(root, project), request, host);
  }
  throw new CodedError(
    'no-project',
    `${root} has no package.json, pyproject.toml or requirements.txt.`,
    {
      hint: 'Name the script itself, or give the whole command: mcp-install register -- COMMAND ARGS',
    },
  );
}

/** A generated project wins over a nearer package, which may be one of its fixtures. */
function projectAround({ cwd, home }: Host): string {
  const signs = ['package.json', ...PYTHON_SIGNS];
  const nearest = signs
    .flatMap((file) => findUpward(cwd, file) ?? [])
    .sort((a, b) => b.length - a.length)[0];
  const root = findUpward(cwd, MANIFEST_FILE) ?? nearest;
  const checkout = findUpward(cwd, '.git') ?? '';
  // A stray package.json in a home does not make the whole home a server, nor does one above
  // the checkout.
  if (!root || root === home || root === dirname(root) || root.length < checkout.length) {
    throw usageError(
      'no-source',
      `No server was named, and ${cwd} is not inside a project.`,
      KINDS,
    );
  }
  // Its scripts are about to run, and any project at all may lie above the working folder.
  const mentionsMcp = (file: string): boolean =>
    existsSync(join(root, file)) &&
    /mcp|modelcontextprotocol/i.test(file + readFileSync(join(root, file), 'utf8'));
  if (root === cwd || [MANIFEST_FILE, ...signs].some(mentionsMcp)) return root;
  const message = `No server was named, and ${root} does not look like an MCP server.`;
  throw usageError(
    'no-source',
    message,
    `If it is one, add its path to the command: ${shellWord(root)}`,
  );
}

function notFound(source: string, path: string, host: Host): CodedError {
  // A variable or a snippet in the wrong place may hold a credential, so it is not repeated.
  if (/^[\w.-]+=|^\s*[{["]|\n/.test(source)) {
    const hint =
      source.includes('=') && /^\w/.test(source)
        ? 'Repeat --env for each variable.'
        : 'Save a snippet in a file, or pipe it to: mcp-install register -';
    return usageError('source-not-found', 'SOURCE is not a file or folder.', hint);
  }
  const siblings = statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory()
    ? readdirSync(dirname(path))
    : [];
  const likely = source && closest(basename(path), siblings);
  const guesses: [unknown, string][] = [
    [likely, `Did you mean ${join(dirname(source), likely || '')}?`],
    [
      source && findProgram(source, host),
      `A command goes after --, as in: mcp-install register -- ${source} ARGS`,
    ],
    [/^(git@|(ssh|git):\/\/)/.test(source), 'For a repository, write git+ before its address.'],
    [
      /^(io|com|ai|dev|app|org|net)\.[\w.-]+\/[\w.@-]+$/.test(source),
      `For a server in the registry, use registry:${source}.`,
    ],
    [
      /^@[\w.-]+\/|^[\w-]*mcp[\w@.-]*$/.test(source),
      `For a package, use npm:${source} or pypi:${source}.`,
    ],
    [
      /^(localhost|[\w-]+(\.[\w-]+)+)(:\d+|\/)/.test(source),
      'A URL begins with http:// or https://.',
    ],
  ];
  // What follows may be an address, and so hold a credential.
  const shown = source.includes('://')
    ? source.replace(/:\/\/.*/s, '://...')
    : path.replace(/\?.*/s, '');
  return usageError(
    'source-not-found',
    `${source ? shown : 'An empty SOURCE'} is not a file or folder.`,
    guesses.find(([fits]) => fits)?.[1] ?? KINDS,
  );
}
