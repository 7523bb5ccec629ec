import { existsSync } from 'node:fs';
import { basename, isAbsolute, resolve } from 'node:path';
import type { Location } from '../agents/types.ts';
import type { Host } from '../core/host.ts';
import { shellWord } from '../core/printable.ts';
import type { StdioTransport } from '../core/server.ts';
import { errorFinding, type Finding, isError, warningFinding } from '../probe/findings.ts';
import { missingProgram, spellingHint } from '../probe/rules/start.ts';
import { liveRelease } from '../releases/record.ts';
import { hasSourceChanged, missingFrom } from '../releases/status.ts';
import { findProgram } from '../system/programs.ts';

const SCRIPT = /^[^\s@-][^\n=]*\.([cm]?[jt]s|py|jar|dll|rb|php|sh)$/;
/** Their arguments are paths on another machine, or in a container. */
const ELSEWHERE = /^(docker|podman|ssh|wsl|kubectl)(\.exe)?$/;
/** Merely looking at one of these makes Windows contact a host. */
const NETWORK_PATH = /^[\\/]{2}/;

/** For a server that did not connect. One that did may well create a missing file itself. */
export function deadPaths(launch: StdioTransport<string>): Finding[] {
  const { command, args, cwd = '', envFile = '' } = launch;
  const own = ELSEWHERE.test(basename(command)) ? [] : args;
  const needed = [
    ...[cwd, command, envFile].filter((path) => /[\\/]/.test(path)),
    ...own.filter((arg, index) => SCRIPT.test(arg) && (isAbsolute(arg) || index === 0)),
  ];
  return [...new Set([...needed, ...own.filter(isAbsolute)])]
    .filter((path) => !NETWORK_PATH.test(path) && !NETWORK_PATH.test(cwd))
    .filter((path) => !existsSync(resolve(cwd, path)))
    .map((path) => {
      const message = `${path} does not exist${isAbsolute(path) ? '' : ` in ${cwd}`}.`;
      return (needed.includes(path) ? errorFinding : warningFinding)(
        'dead-path',
        message,
        hintFor(path, command),
      );
    });
}

/** What is sure to stop a server that has not been started. */
export function missingBeforeStart(launch: StdioTransport<string>, host: Host): Finding[] {
  const { command, env, cwd = host.cwd } = launch;
  const dead = deadPaths(launch).filter(isError);
  if (/[\\/]/.test(command) || findProgram(command, { ...host, env, cwd })) return dead;
  const { message, hint } = missingProgram(command);
  return [errorFinding('dead-path', message, hint), ...dead];
}

function hintFor(path: string, command: string): string {
  return (
    spellingHint(path, path === command) ??
    'Restore or build it, register the server again from where it is now, or remove it.'
  );
}

/** `name` and `location` are those of an entry that runs the copy in `folder`. */
export function deploymentFindings(
  folder: string,
  name: string,
  { agent, scope }: Location,
): Finding[] {
  const release = liveRelease(folder);
  if (!release) return [];
  const { source } = release;
  const missing = missingFrom(folder, release);
  const hint = `Run mcp-install register ${shellWord(source)} --name ${name} -a ${agent.id} -s ${scope}`;
  if (missing.length > 0) {
    return [
      errorFinding('dead-path', `Files are missing from ${folder}.`, hint, missing.slice(0, 5)),
    ];
  }
  if (!hasSourceChanged(release)) return [];
  return [
    warningFinding(
      'stale-deployment',
      `The deployed copy is older than its source, ${source}.`,
      hint,
    ),
  ];
}
