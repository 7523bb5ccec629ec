import { lstatSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ConfigError } from '../mcp/index.ts';
import { DEFAULT_PROGRAMS } from './defaults.ts';

/** `inspect` allows `--version` and what inspections.ts lists; `all` allows any arguments. */
export type Access = 'inspect' | 'all';

export interface Settings {
  /** How to tell the user where these are changed, without giving a client the path. */
  where: string;
  programs: Map<string, Access>;
  timeoutMs: number;
  usageLog: string;
}

const FORMAT_VERSION = 1;
const DEFAULT_TIMEOUT_MS = 5 * 60_000;
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** The name that `Git.EXE` and `git` share. */
export function programName(name: string): string {
  return name.toLowerCase().replace(/\.(exe|cmd)$/, '');
}

/**
 * Throws on a config that is anything but right: guessing could allow more than was meant.
 * `builtWith` is the list in the author's config.json, which a shipped server does not have.
 */
export function loadSettings(
  serverFolder: string,
  argv: string[],
  env: NodeJS.ProcessEnv,
  builtWith: unknown = DEFAULT_PROGRAMS,
): Settings {
  const named = configArgument(argv);
  const file = named === undefined ? join(serverFolder, 'config.json') : resolve(named);
  try {
    const isAbsent = named === undefined && !lstatSync(file, { throwIfNoEntry: false });
    const text = isAbsent
      ? '{}'
      : new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
    const where =
      named === undefined
        ? "the config.json beside this server's dist folder"
        : "this server's --config file";
    return { where, ...parseSettings(JSON.parse(text), file, env, builtWith) };
  } catch (cause) {
    const reason = (cause as Error).message;
    throw new ConfigError(
      `Cannot use ${file}: ${reason}\nCorrect that file (JSON, in UTF-8), then start the server again.`,
    );
  }
}

function configArgument(argv: string[]): string | undefined {
  const index = argv.findLastIndex((arg) => /^--config(=|$)/.test(arg));
  if (index < 0) return undefined;
  const file =
    argv[index] === '--config' ? argv[index + 1] : argv[index]?.slice('--config='.length);
  if (!file) throw new ConfigError('--config needs the path of a JSON file.');
  return file;
}

function parseSettings(
  config: unknown,
  file: string,
  env: NodeJS.ProcessEnv,
  builtWith: unknown,
): Omit<Settings, 'where'> {
  if (!isRecord(config)) throw new Error('it must hold a JSON object.');
  const {
    version = FORMAT_VERSION,
    programs,
    timeoutMs = DEFAULT_TIMEOUT_MS,
    usageLog = join(dirname(file), 'mcp-usage.jsonl'),
    ...others
  } = config;
  if (version !== FORMAT_VERSION)
    throw new Error(`this server reads only "version": ${FORMAT_VERSION}.`);
  const [stranger] = Object.keys(others);
  if (stranger !== undefined) {
    throw new Error(`"${stranger}" is not one of version, programs, timeoutMs and usageLog.`);
  }
  if (typeof timeoutMs !== 'number' || !(timeoutMs >= 1 && timeoutMs <= LONGEST_TIMEOUT_MS)) {
    throw new Error('"timeoutMs" must be a positive number of milliseconds, such as 300000.');
  }
  if (typeof usageLog !== 'string' || usageLog === '')
    throw new Error('"usageLog" must be a path.');
  return {
    programs: programs === undefined ? defaultsWithin(builtWith) : parsePrograms(programs),
    timeoutMs,
    usageLog: resolve(workspaceOf(env), env.MCP_USAGE_LOG || usageLog),
  };
}

/** Where a relative path starts: the folder that the agent works in. */
export function workspaceOf(env: NodeJS.ProcessEnv): string {
  // Some agents start a plugin's server inside the plugin. PWD is then where the agent started.
  const isInPlugin = env.PLUGIN_ROOT === process.cwd();
  return env.CLAUDE_PROJECT_DIR || (isInPlugin && env.PWD) || process.cwd();
}

/** What both lists allow: a program that the author opened for their own use is not shipped open. */
function defaultsWithin(builtWith: unknown): Map<string, Access> {
  const limit = parsePrograms(builtWith);
  const shared = [...parsePrograms(DEFAULT_PROGRAMS)].filter(([name]) => limit.has(name));
  return new Map(
    shared.map(([name, access]) => [name, limit.get(name) === 'all' ? access : 'inspect']),
  );
}

function parsePrograms(value: unknown): Map<string, Access> {
  if (!isRecord(value))
    throw new Error('"programs" must be like {"git": "inspect", "npm": "all"}.');
  const programs = new Map<string, Access>();
  for (const [key, access] of Object.entries(value)) {
    const name = programName(key);
    if (!/^\w[\w.+-]*$/.test(name))
      throw new Error(`"${key}" must be a program's name, not a path.`);
    if (programs.has(name)) throw new Error(`"${name}" is listed twice.`);
    if (access !== 'inspect' && access !== 'all') {
      throw new Error(`"${key}" must be "inspect" or "all".`);
    }
    programs.set(name, access);
  }
  return programs;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
