import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve, sep } from 'node:path';
import { ToolError } from '../mcp/index.ts';
import { type Captured, capture } from './capture.ts';
import { refusal } from './errors.ts';
import { inspectWithGit } from './git.ts';
import { findProgram } from './locate.ts';
import { authorize, type Permit } from './policy.ts';
import { programName, type Settings, workspaceOf } from './settings.ts';
import { logUsage, type Usage } from './usage-log.ts';

export interface Command {
  cli: string;
  args: string[];
  cwd?: string | undefined;
}

/** The one way to run a program: checked against the settings, limited in time, and logged. */
export async function runCommand(
  settings: Settings,
  command: Command,
  signal: AbortSignal,
): Promise<Captured> {
  const started = performance.now();
  const program = programName(command.cli);
  const log = (end: Pick<Usage, 'outcome' | 'exitCode'>): void =>
    logUsage(settings.usageLog, {
      cli: settings.programs.has(program) ? program : null,
      argCount: command.args.length,
      ...end,
      durationMs: Math.round(performance.now() - started),
    });
  try {
    const result = await runInTime(settings, command, signal);
    log({ outcome: 'exited', exitCode: result.exitCode });
    return result;
  } catch (error) {
    const code = error instanceof ToolError ? error.code : 'failed';
    log({ outcome: signal.aborted ? 'cancelled' : code });
    throw error;
  }
}

async function runInTime(
  settings: Settings,
  command: Command,
  cancel: AbortSignal,
): Promise<Captured> {
  const permit = authorize(settings, command.cli, command.args);
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), settings.timeoutMs);
  const signal = AbortSignal.any([cancel, deadline.signal]);
  let result: Captured | undefined;
  try {
    result = await start(permit, command.cwd, signal);
    signal.throwIfAborted();
    return result;
  } catch (error) {
    if (!deadline.signal.aborted) throw error;
    const onlyReads = permit.inspection !== undefined;
    const step = onlyReads ? 'Ask it for less' : 'Check what it has done before you run it again';
    throw refusal(
      'COMMAND_TIMEOUT',
      `${command.cli} was ended after ${settings.timeoutMs} ms. ${step}, or have the user ` +
        `raise "timeoutMs" in ${settings.where}.`,
      { ...result },
      onlyReads,
    );
  } finally {
    clearTimeout(timer);
  }
}

function start(
  { program, args, inspection }: Permit,
  folder: string | undefined,
  signal: AbortSignal,
): Promise<Captured> {
  const file = findProgram(program);
  if (!file) {
    throw refusal(
      'CLI_NOT_FOUND',
      `${program} is not on this server's PATH. Ask the user to install it.`,
    );
  }
  const cwd = resolve(workspaceOf(process.env), folder ?? '.');
  if (!existsSync(cwd + sep)) {
    throw refusal(
      'BAD_CWD',
      `${JSON.stringify(folder)} is not a folder. Give the absolute path of one.`,
    );
  }
  if (!inspection) return capture({ file, args, cwd }, signal);
  inspection.check?.(cwd);
  if (!inspection.readsProject) return capture({ file, args, cwd: homedir() }, signal);
  return (program === 'git' ? inspectWithGit : capture)({ file, args, cwd }, signal);
}
