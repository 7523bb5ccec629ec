import { existsSync, realpathSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname, resolve } from 'node:path';
import { type Captured, capture, type Launch } from './capture.ts';
import { refusal } from './errors.ts';
import { encodingFilters, NEEDS_FILTER, NEEDS_TEXTCONV, overridesFor } from './git-config.ts';
import { type AskGit, examine, outside, type Repository } from './git-repository.ts';
import { leadsOutside } from './project-files.ts';

/** A repository's own config can name programs that even `git status` and `git log` would run. */
const NO_PROGRAMS = [
  'core.fsmonitor=',
  `core.hooksPath=${devNull}`,
  'log.showSignature=false',
  'gpg.program=',
  'gpg.ssh.program=',
  'gpg.x509.program=',
  'safe.bareRepository=explicit',
];

/** No index refresh, and no fetch of a partial clone's missing objects by the repository's command. */
const READ_ONLY_GIT = { GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' };

const ENTERS_SUBMODULES = ['status', 'diff', 'grep'];
const PRINTS_REMOTES = ['remote', 'reflog'];
/** A URL with a user or a query, other than an SSH login, or a remote that is a command line. */
const CREDENTIAL = /(?<!ssh):\/\/\S*[@?]|:\/\/[^\s/@]*:[^\s/@]*@|(^|\s)ext::/;

/** Gives git's own answer or a refusal, even in a repository that came from a stranger. */
export async function inspectWithGit(launch: Launch, signal: AbortSignal): Promise<Captured> {
  const { cwd, args } = launch;
  const [command = ''] = args;
  const ask = askerFor(launch, signal);
  const repository = await examine(cwd, ask);
  const repositories = ENTERS_SUBMODULES.includes(command)
    ? await withSubmodules(repository, ask)
    : [repository];
  if (command === 'blame') checkBlamed(repository.top, launch);
  // Further on, --cached could be the value of another flag.
  if (command === 'grep' && args[1] !== '--cached')
    for (const searched of repositories) await checkSearched(searched, ask);

  // Git passes `-c` on to each submodule, whose config may name programs of its own.
  const overrides = repositories.flatMap(({ settings }) => overridesFor(settings));
  const result = await capture(withSettings(launch, overrides), signal);
  checkAnswer(command, result);
  return result;
}

async function withSubmodules(repository: Repository, ask: AskGit): Promise<Repository[]> {
  const found = new Map([[repository.top, repository]]);
  for (const { submodules } of found.values()) {
    for (const folder of submodules) {
      const submodule = await examine(folder, ask);
      found.set(submodule.top, submodule);
    }
  }
  return [...found.values()];
}

function withSettings(launch: Launch, overrides: string[]): Launch {
  const settings = [...new Set([...NO_PROGRAMS, ...overrides])].flatMap((it) => ['-c', it]);
  return { ...launch, env: READ_ONLY_GIT, args: ['--no-pager', ...settings, ...launch.args] };
}

function askerFor({ file }: Launch, signal: AbortSignal): AskGit {
  return async (cwd, args, end, take): Promise<number | null> => {
    const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
    let unfinished = '';
    const onStdout = (chunk: Buffer): void => {
      const records = decoder.decode(chunk, { stream: true }).split(end);
      records[0] = unfinished + records[0];
      unfinished = records.pop() ?? '';
      for (const record of records) take(record);
    };
    const { exitCode } = await capture(withSettings({ file, args, cwd, onStdout }, []), signal);
    signal.throwIfAborted();
    return exitCode;
  };
}

/** Blame also opens a file that only the history lists. */
function checkBlamed(top: string, { args, cwd }: Launch): void {
  const files = args.slice(1).map((arg) => resolve(realpathSync.native(cwd), arg));
  if (files.some((file) => existsSync(file) && leadsOutside(top, dirname(file))))
    throw outside('That path');
}

/** Grep reads the work tree past any filter, so it would print what git keeps encrypted. */
async function checkSearched({ top, settings }: Repository, ask: AskGit): Promise<void> {
  for (const filter of encodingFilters(settings)) {
    let files = 0;
    const exitCode = await ask(
      top,
      ['ls-files', '-z', `:(attr:filter=${filter})`],
      '\0',
      () => files++,
    );
    if (exitCode === 0 && files === 0) continue;
    throw refusal(
      'UNSAFE_PROJECT',
      'Some files here go through a filter, which may be there to encrypt them. Begin with ' +
        '"grep", "--cached" to search the files as git stores them.',
    );
  }
}

function checkAnswer(command: string, { stdout, stderr, truncated }: Captured): void {
  if (stderr.includes(NEEDS_FILTER)) {
    throw refusal(
      'UNSAFE_PROJECT',
      "The answer depends on a filter, a program that this repository's config names, and that is " +
        'not run. Ask about other paths, or about commits or the index (--cached) with --no-textconv.',
    );
  }
  if (stderr.includes(NEEDS_TEXTCONV)) {
    throw refusal(
      'UNSAFE_PROJECT',
      'Git would show one of these files through a textconv program, and that is not run. Add ' +
        '--no-textconv to see the files as they are stored, or ask about other paths.',
    );
  }
  if (!PRINTS_REMOTES.includes(command)) return;
  // A cut could fall inside a URL, and hide that it has a password.
  if (truncated) throw refusal('OUTPUT_WITHHELD', 'The answer is too long. Ask for less, with -n.');
  if (CREDENTIAL.test(stdout)) {
    throw refusal(
      'OUTPUT_WITHHELD',
      'The answer has a URL that may hold a credential. Ask for less, or ask the user.',
    );
  }
}
