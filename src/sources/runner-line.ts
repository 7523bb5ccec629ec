import type { ServerSpec } from '../core/server.ts';
import { showValue } from '../core/values.ts';
import { isExact } from '../releases/packages/names.ts';
import type { Package } from '../releases/types.ts';
import { withoutOfflineFirst } from './offline-first.ts';
import { DATE_FLAG, isValid, parsePackage } from './package-runners.ts';
import { baseCommand, programOf } from './program.ts';

/** An entry that has npx or uvx fetch and start a published package. */
export interface RunnerLine {
  runner: 'npx' | 'uvx';
  package: Package;
  /** The package as it is written, by which npx names its cache. */
  text: string;
  /** A flag or variable of the runner's that an installed package would lose. */
  obstacle?: string;
}

/** They change neither what is installed nor how it starts. */
export const IDLE_FLAG =
  /^(-y|--yes(=true)?|-q|--quiet|--silent|--prefer-(off|on)line|--no-progress|--)$/;
const NAMING_FLAG = { npm: /^(-p|--package)$/, pypi: /^--from$/ };
const RUNNER_SETTING =
  /^npm_config_(.*registry|userconfig|before|node_options)$|^UV_(.*INDEX.*|FIND_LINKS|PYTHON|EXCLUDE_NEWER|CONSTRAINT|OVERRIDE|ENV_FILE)$/i;

export function runnerLineOf(spec: ServerSpec | undefined): RunnerLine | undefined {
  if (spec?.transport !== 'stdio') return undefined;
  const line = runnerIn([spec.command, ...spec.args].map(showValue));
  const setting = Object.keys(spec.env).find((name) => RUNNER_SETTING.test(name));
  return line && { ...line, obstacle: line.obstacle ?? setting };
}

/**
 * The exact version that a command line runs, with how many words name it. Only for a line that
 * `pinnedCommand` could write again with nothing lost: any other flag may change where it comes from.
 */
export function pinnedIn(words: readonly string[]): { found: Package; length: number } | undefined {
  const line = runnerIn(words);
  if (!line || line.obstacle || !isExact(line.package)) return undefined;
  return { found: line.package, length: words.length - programOf(words).rest.length };
}

function runnerIn(all: readonly string[]): RunnerLine | undefined {
  const words = withoutOfflineFirst(baseCommand(all[0] ?? '') === 'cmd' ? all.slice(2) : all);
  const { kind, rest } = programOf(words);
  const opening = [baseCommand(words[0] ?? ''), ...words.slice(1, 4)].join(' ');
  const [start] = /^(npx|uvx|uv tool run)(?= )/.exec(opening) ?? [];
  // `npx tsx server.ts` starts a script of the user's.
  if (!start || !/^(npm|pypi|url)$/.test(kind)) return undefined;

  const registry = start === 'npx' ? 'npm' : 'pypi';
  const [target = '', ...reversed] = words
    .slice(start.split(' ').length, words.length - rest.length)
    .reverse();
  const flags = reversed.reverse().flatMap((it) => it.split(/(?<=^--(?:package|from))=/));
  const at = flags.findIndex((flag) => NAMING_FLAG[registry].test(flag));
  const [, named] = at < 0 ? [] : flags.splice(at, 2);
  const text = named ?? target;
  const date = flags.find((flag) => flag.startsWith(DATE_FLAG[registry]));
  const found = {
    ...parsePackage(registry, text),
    bin: named === undefined ? undefined : target,
    asOf: date?.slice(DATE_FLAG[registry].length),
  };
  if (!isValid(found)) return undefined;
  const obstacle = flags.find((it) => it !== date && !IDLE_FLAG.test(it))?.replace(/=.*/s, '');
  return { runner: registry === 'npm' ? 'npx' : 'uvx', package: found, text, obstacle };
}
