import { nameOfPackage, nameOfPath, nameOfUrl } from '../core/names.ts';
import { withoutOfflineFirst } from './offline-first.ts';
import { launchedBy } from './project-launcher.ts';

/** What a command line really runs, behind its runner or interpreter. */
export interface Program {
  kind: 'npm' | 'pypi' | 'image' | 'url' | 'module' | 'script' | 'launcher' | 'inline' | 'program';
  /** Without its version. */
  id: string;
  /** The runner or interpreter, such as `node`. */
  via: string;
  /** The words that it is given. */
  rest: readonly string[];
}

interface Runner {
  kind: Program['kind'];
  /** The words that start it. */
  starts: RegExp;
  /** Flags that the program's name follows. */
  naming?: RegExp;
  /** Flags that some other value follows. */
  valued: RegExp;
}

const UV_VALUED =
  /^-[pwfic]$|^--(with.*|python|index.*|.*-index(-url)?|directory|project|env-file|extra|group|constraints|find-links|cache-dir|pip-args)$/;

const RUNNERS: Runner[] = [
  {
    kind: 'npm',
    starts: /^(npx|pnpx|bunx|(pnpm|yarn) dlx|(npm|bun) x|npm exec)(?= |$)/,
    naming: /^(-p|--package)$/,
    valued: /^--(registry|cache|prefix|userconfig|loglevel|node-options)$/,
  },
  {
    kind: 'pypi',
    starts: /^(uvx|uv tool run|pipx run)(?= |$)/,
    naming: /^--(from|spec)$/,
    valued: UV_VALUED,
  },
  {
    kind: 'image',
    starts: /^(docker|podman) run(?= |$)/,
    valued: /^-[evpuwlhm]$|^--(?!(rm|init|interactive|tty|detach|privileged|read-only|quiet)$)/,
  },
  {
    kind: 'script',
    starts: /^(node|tsx|ts-node|(bun|deno)( run)?|python[\d.]*|py|ruby|php|(ba|z)?sh|java)(?= |$)/,
    valued: /^-[rXW]$|^-cp$|^--(require|import|loader|env-file|conditions|config)$/,
  },
];

export function baseCommand(command: string): string {
  return command.replace(/^.*[\\/]/, '').replace(/\.(exe|cmd|bat)$/i, '');
}

export function programOf(line: readonly string[]): Program {
  const words = withoutOfflineFirst(line);
  const [command = '', ...args] = words;
  const via = baseCommand(command);
  if (via === 'cmd' && args[0]?.toLowerCase() === '/c') return programOf(args.slice(1));
  if (via === 'env' && args.length > 0) return programOf(afterFlags(args, /^-u$/, /^-|^\w+=/));
  const launched = launchedBy(args);
  if (launched) return { kind: 'launcher', id: launched, via, rest: args.slice(4) };

  const opening = [via, ...args.slice(0, 2)].join(' ');
  for (const runner of RUNNERS) {
    const start = runner.starts.exec(opening)?.[0];
    if (start) return targetOf(runner, words.slice(start.split(' ').length), via);
  }
  if (via === 'uv') return targetOfUv(args);
  return { kind: 'program', id: command, via, rest: args };
}

function afterFlags(args: readonly string[], valued: RegExp, flag = /^-/): readonly string[] {
  let at = 0;
  for (let word = args[0]; word !== undefined && flag.test(word); word = args[at]) {
    at += valued.test(word) && !word.includes('=') ? 2 : 1;
  }
  return args.slice(at);
}

function flagValue(args: readonly string[], flag: RegExp): string | undefined {
  const at = args.findIndex((word) => flag.test(word.replace(/=.*/s, '')));
  return at < 0 ? undefined : (/=(.*)/s.exec(args[at] ?? '')?.[1] ?? args[at + 1]);
}

function targetOf({ kind, naming, valued }: Runner, args: readonly string[], via: string): Program {
  const takesValue = naming ? new RegExp(`${valued.source}|${naming.source}`) : valued;
  const [first = '', ...rest] = afterFlags(args, takesValue);
  const own = args.slice(0, args.length - rest.length);
  const target = (naming && flagValue(own, naming)) ?? first;
  const named = (id: string): Program => ({ kind, id, via, rest });
  if (kind === 'image') return named(target.replace(/@.*|:[^/]*$/, ''));
  if (kind === 'script') {
    const inline = own.some((word) => /^(-l?c|-e|-p|--eval)$/.test(word));
    return { ...named(target), kind: inline ? 'inline' : own.includes('-m') ? 'module' : kind };
  }
  if (/:\/\/|^\w+:/.test(target)) {
    // A repository may hold several packages.
    const [address = '', folder = ''] = target.split(/#subdirectory=/);
    return named(address.replace(/(\.git)?([#@][^/]*)?$/, '') + (folder && `/${folder}`));
  }
  if (kind === 'pypi') {
    return named(
      target
        .replace(/[[@=<>~!\s].*/, '')
        .replace(/[_.]/g, '-')
        .toLowerCase(),
    );
  }
  // What follows the name may be a version, or another package altogether, as in `a@npm:b`.
  const id = target.replace(/(?<=.)@[^:/]*$/, '');
  // These packages only carry another server, which is what credentials belong to.
  const url = id === 'mcp-remote' && rest.find((word) => /^https?:\/\//.test(word));
  if (url) return { kind: 'url', id: URL.parse(url)?.origin ?? url, via, rest };
  if (/^(tsx|ts-node)$/.test(id)) return programOf([id, ...rest]);
  return named(id === '@smithery/cli' && rest[1] ? `${id}/${rest[1]}` : id);
}

/** The command line after `uv run` and its flags. */
export function runByUv(args: readonly string[]): readonly string[] {
  return afterFlags(args.slice(args.indexOf('run') + 1), UV_VALUED);
}

/** `uv [--directory D] run [--with X] TARGET`, where the folder says more than the target. */
function targetOfUv(args: readonly string[]): Program {
  const folder = flagValue(args, /^--(directory|project)$/);
  const target = runByUv(args);
  const script = target.find((word) => word.endsWith('.py'));
  if (folder) return { kind: 'program', id: folder, via: 'uv', rest: target };
  if (!script) return programOf(target);
  return {
    kind: 'script',
    id: script,
    via: 'python',
    rest: target.slice(target.indexOf(script) + 1),
  };
}

export function nameOfProgram({ kind, id, via }: Program): string {
  if (kind === 'url') return nameOfUrl(id);
  if (kind === 'inline' || !id) return nameOfPackage(via);
  return /^(script|program|launcher)$/.test(kind) ? nameOfPath(id) : nameOfPackage(id);
}
