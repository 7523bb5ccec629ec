import type { JsonObject } from '../config/types.ts';
import { readEnvFile } from '../core/env-file.ts';
import type { Environment, Host } from '../core/host.ts';
import type { Launch } from '../core/server.ts';
import { joinValue, mapLiterals, type Value } from '../core/values.ts';
import { existsAsFile } from '../system/programs.ts';
import { readTransport } from './decode.ts';
import { dropsVariable } from './fields.ts';
import { fillFolders, foldersAt } from './folder-variables.ts';
import { pathsOf } from './folders.ts';
import { selfExpanded } from './mcp-remote.ts';
import { expandsAt, specialText, syntaxAt, verbatimPieces } from './syntax.ts';
import { mapTexts } from './texts.ts';
import type { Agent, Location, Place } from './types.ts';

export interface AgentLaunch {
  launch: Launch;
  /** Variables that the entry refers to, that have no fallback and are not set. */
  unset: string[];
  /** Text that only the agent can fill in, such as `${input:token}`: `launch` is then not exact. */
  unresolved: string[];
}

const BASICS =
  /^(HOME|LOGNAME|PATH|SHELL|USER|LANG|LC_ALL|TERM|TMPDIR|TZ|PATHEXT|COMSPEC|SYSTEM(ROOT|DRIVE)|USER(NAME|PROFILE)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA|PROGRAM(FILES|DATA)|TE?MP)$/i;
const SECRET_LOOKING = /TOKEN|SECRET|PASSW(OR)?D|KEY|AUTH|CREDS|CREDENTIAL|PRIVATE|CERT/i;
/** What an application started from its icon gets. On Windows that is the full PATH. */
const SESSION_PATHS: Record<string, string> = {
  darwin: '/usr/bin:/bin:/usr/sbin:/sbin',
  linux: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
};

/** How the agent would start or contact this entry, if it were started here and now. */
export function launchOf(
  location: Location,
  entry: JsonObject,
  host: Host,
): AgentLaunch | undefined {
  const { agent, root = host.cwd } = location;
  const transport = readTransport(agent, entry);
  if (!transport) return undefined;
  const folders = foldersAt(root, host);
  const verbatim = verbatimPieces(agent, transport);
  const leftToProgram = selfExpanded(transport);
  const unset = new Set<string>();
  const unresolved = new Set<string>();

  const expand = (value: Value, place: Place): string => {
    const known = agent.syntax?.folders
      ? mapLiterals(value, (text) => fillFolders(text, folders))
      : value;
    const special = specialText(agent, place, known, verbatim);
    if (special) unresolved.add(special);
    const syntax = syntaxAt(agent, place);
    return joinValue(known, ({ variable, fallback }) => {
      const found = syntax && !expandsAt(location, place) ? undefined : host.env[variable];
      const kept = syntax?.keepsUnset?.includes(place) ? syntax.write(variable) : '';
      const isFilledLater = kept && place === 'args' && leftToProgram.includes(variable);
      if ((found ?? fallback) === undefined && !isFilledLater) unset.add(variable);
      return found ?? fallback ?? kept;
    });
  };

  const launch = mapTexts(transport, expand);
  if (launch.transport === 'stdio') {
    // A variable that is passed on by name, and not set, is absent rather than empty.
    const own = Object.entries(launch.env).filter(
      ([name]) =>
        !dropsVariable(agent.dialect, name) && (expandsAt(location, 'env') || !unset.has(name)),
    );
    const file = launch.envFile && pathsOf(host).resolve(root, expand(launch.envFile, 'command'));
    if (file) launch.envFile = file;
    const fromFile =
      file && existsAsFile(file) ? (readEnvFile(file) as Record<string, string>) : {};
    launch.env = { ...inheritedEnvironment(agent, host), ...fromFile, ...Object.fromEntries(own) };
    launch.cwd = pathsOf(host).resolve(
      startFolder(location, host),
      expand(launch.cwd ?? '.', 'command'),
    );
  }
  return { launch, unset: [...unset], unresolved: [...unresolved] };
}

/** Where the agent starts a server whose entry names no folder. */
function startFolder({ agent, file, root }: Location, host: Host): string {
  if (agent.startsBesideFile) return pathsOf(host).dirname(file.path);
  return agent.desktop ? (root ?? host.home) : host.cwd;
}

/** What a server gets from the agent before its entry adds anything. */
function inheritedEnvironment({ inherits = 'all' }: Agent, host: Host): Record<string, string> {
  const isPassed = (name: string): boolean => {
    if (inherits === 'all' || BASICS.test(name)) return true;
    return inherits === 'no-secrets' && !SECRET_LOOKING.test(name);
  };
  const sessionPath = inherits === 'session' && SESSION_PATHS[host.platform];
  const env: Environment = { ...host.env, ...(sessionPath && { PATH: sessionPath }) };
  return Object.fromEntries(
    Object.entries(env).filter(
      (pair): pair is [string, string] => pair[1] !== undefined && isPassed(pair[0]),
    ),
  );
}
