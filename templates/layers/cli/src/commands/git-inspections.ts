import { type Inspection, NO_OPERAND } from './inspection.ts';

/** No format that shows a signature, which takes a program to check. */
const ANY_TEXT = /^(?!.*%([-+ ]?G[?GSKFPT]|\(\*?signature))/s;
/** Given a path outside the repository, `git diff` compares any two files. */
const IN_REPOSITORY = /^(?![/\\]|[a-z]:[/\\])(?!(.*[/\\])?\.\.([/\\]|$)).*$/is;

const DIFF =
  '-- -p --patch -s --no-patch -U --unified -W --function-context -w --ignore-all-space -b ' +
  '--ignore-space-change --ignore-blank-lines --word-diff --stat --shortstat --numstat --dirstat ' +
  '--summary --raw --name-only --name-status --diff-filter -M --find-renames -C --no-renames ' +
  '--patience --histogram --relative --no-color --color --no-ext-diff --no-textconv';
const COMMITS =
  '-- -n --max-count --skip --all --branches --tags --remotes --not --first-parent --merges ' +
  '--no-merges --author --committer --grep --invert-grep -i -E --since --after --until --before';
const ORDER = '--reverse --topo-order --date-order --left-right --cherry-pick --ancestry-path';
const FORMAT = '--oneline --format --pretty --date --decorate --no-decorate --abbrev-commit';
const REFS = '--contains --no-contains --merged --no-merged --points-at --sort --format';
const GREP =
  '-- -e -n --line-number -i --ignore-case -w --word-regexp -v --invert-match -E -F -P -I -r -h ' +
  '-H -l --files-with-matches --name-only -L -c --count -o -q -A -B -C --context -p -W -m ' +
  '--max-count --max-depth --and --or --not --all-match --cached --heading --break --full-name ' +
  '--recurse-submodules --no-color';
const BLAME =
  '-- -L -w -M -C -e --show-email -s -l -n -f --date --since --porcelain --line-porcelain ' +
  '--first-parent --ignore-rev --no-textconv';

function git(command: string, flags = '', more: Partial<Inspection> = {}): Inspection {
  return { command, flags, operand: ANY_TEXT, readsProject: true, ...more };
}

function exactly(command: string, flags = ''): Inspection {
  return git(command, flags, { operand: NO_OPERAND });
}

export const GIT_INSPECTIONS: Inspection[] = [
  git(
    'status',
    '-- -s --short -b --branch --porcelain -u --untracked-files --ignored --show-stash --ignore-submodules',
    { joined: '-u' },
  ),
  git('log', `${DIFF} ${COMMITS} ${ORDER} ${FORMAT} --graph --follow --full-history -S -G -L`, {
    joined: '-S -G -L',
  }),
  git('show', `${DIFF} ${FORMAT} --first-parent`),
  git(
    'diff',
    `${DIFF} --cached --staged --merge-base --check --quiet --exit-code -R --ignore-submodules`,
    { operand: IN_REPOSITORY, forced: ['--no-ext-diff'] },
  ),
  git('blame', BLAME, { joined: '-L' }),
  // Never --untracked or --no-index: what git does not track is where secrets are kept.
  git('grep', GREP, { joined: '-e' }),
  // Away from a terminal, it would summarise its empty input.
  git('shortlog', `${COMMITS} -s --summary --numbered -e --email`, {
    forced: ['--default', 'HEAD'],
  }),
  git('branch', `-a --all -r --remotes -v --verbose -l --list --no-color ${REFS}`, {
    forced: ['--list'],
  }),
  exactly('branch --show-current'),
  git('tag', `-l --list -n ${REFS}`, { forced: ['--list'] }),
  git('describe', '--tags --all --always --long --abbrev --contains --exact-match --match'),
  git('reflog', '-n --max-count --date --all --oneline', { forced: ['show'] }),
  git('reflog show', '-n --max-count --date --all --oneline'),
  exactly('stash list', '-n --stat'),
  git('stash show', '-p --patch --stat --name-only --name-status --no-textconv'),
  exactly('remote', '-v --verbose'),
  git('remote get-url', '--push --all'),
  exactly('worktree list', '--porcelain'),
  ...['user.name', 'user.email'].flatMap((key) => [
    exactly(`config ${key}`),
    exactly(`config --get ${key}`),
  ]),
  git(
    'rev-parse',
    '--abbrev-ref --symbolic-full-name --short --verify -q --quiet --show-toplevel --show-prefix --git-dir --is-inside-work-tree',
  ),
  git('rev-list', `${COMMITS} ${ORDER} --count --max-parents`),
  git('merge-base', '--all --is-ancestor --fork-point'),
  git('cherry', '-v'),
  git('for-each-ref', `--count ${REFS}`),
  git('show-ref', '--head --heads --tags --verify -d'),
  git(
    'ls-files',
    '-- -c --cached -m --modified -d --deleted -o --others -i --ignored -s --stage -u --unmerged --exclude-standard --directory --eol --error-unmatch',
  ),
  git('ls-tree', '-- -r -d -t -l --long --name-only --full-tree'),
  git('cat-file', '-p -t -s -e'),
  git('check-ignore', '-- -v --verbose'),
  exactly('count-objects', '-v -H'),
];
