import { refusal } from './errors.ts';

/** One value of git's configuration. */
export interface Setting {
  key: string;
  value: string;
  /** It comes from the repository, and so perhaps from a stranger, and not from the user. */
  isLocal: boolean;
}

/** The keys that name a program to run, or a file whose lines git repeats in its errors. */
export const RISKY_KEYS =
  '^(filter|lfs|diff|hook)\\.|^(blame\\.ignorerevsfile|core\\.attributesfile|mailmap\\.file)$';

/** What git prints where it would have run a program of each kind. */
export const NEEDS_FILTER = 'run_command-needs-filter';
export const NEEDS_TEXTCONV = 'run_command-needs-textconv';

const HARMLESS_LFS =
  /^lfs\.(.*\.)?(repositoryformatversion|access|locksverify|url|pushurl|fetch(in|ex)clude)$/;

/** Reads the records of `git config --show-scope -z`: a scope, then a key and its value. */
export function parseSettings(records: string[]): Setting[] {
  return records.flatMap((record, index) => {
    if (index % 2 === 0) return [];
    const [key = '', ...lines] = record.split('\n');
    const isLocal = !/^(system|global|command)$/.test(records[index - 1] ?? '');
    return { key, value: lines.join('\n'), isLocal };
  });
}

/** The files that a repository can choose: by naming one, or by a link at the user's relative path. */
export function chosenFiles(settings: Setting[]): Setting[] {
  return settings.filter(
    ({ key, value, isLocal }) =>
      /^(blame|core|mailmap)\./.test(key) && (isLocal || !/^([~/\\]|[a-z]:)/i.test(value)),
  );
}

/** The filters that could keep a file encrypted in git and plain in the work tree. */
export function encodingFilters(settings: Setting[]): string[] {
  const names = settings.flatMap(
    ({ key }) => /^filter\.(.*)\.(?:clean|process)$/s.exec(key)?.[1] ?? [],
  );
  return [...new Set(names)].filter((name) => name !== 'lfs');
}

/**
 * Values for `git -c` that take the place of the programs in `settings`. Without its filter or its
 * text conversion, git would answer wrongly. So each becomes a command that fails and says so, and
 * git goes on working wherever it has no need of them.
 */
export function overridesFor(settings: Setting[]): string[] {
  const failing = (sign: string): string => `echo ${sign} >&2; false`;
  const isUsersOwn = ({ key, value }: Setting): boolean =>
    settings.some((other) => !other.isLocal && other.key === key && other.value === value);
  const stopFilter = (filter: string): string[] => [
    `${filter}.process=${failing(NEEDS_FILTER)}`,
    `${filter}.required=true`,
  ];
  const inlinesSubmodules = settings.findLast(({ key }) => key === 'diff.submodule');

  const overrides = settings.flatMap((setting) => {
    const { key } = setting;
    const driver = key.slice(0, key.lastIndexOf('.'));
    // The user's too: such a program is often there to decrypt.
    if (/^diff\..*\.textconv$/s.test(key))
      return [`${nameable(key)}=${failing(NEEDS_TEXTCONV)}`, `${driver}.cachetextconv=false`];
    if (/^hook\..*\.command$/s.test(key)) return `${nameable(key)}=true`;
    if (isUsersOwn(setting)) return [];
    if (/^filter\..*\.(clean|smudge|process)$/s.test(key)) return stopFilter(nameable(driver));
    return key.startsWith('lfs.') && !HARMLESS_LFS.test(key) ? stopFilter('filter.lfs') : [];
  });
  // That form starts a diff in any repository that the history names.
  return inlinesSubmodules?.value === 'diff' ? [...overrides, 'diff.submodule=log'] : overrides;
}

/** `git -c` ends a key at its first `=`, and takes only valid text. */
function nameable(key: string): string {
  if (!/[=\uFFFD]/.test(key)) return key;
  throw refusal(
    'UNSAFE_PROJECT',
    "This repository's config names a program in a way that cannot be switched off, so git was not run.",
  );
}
