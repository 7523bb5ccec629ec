import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { StdioTransport } from '../core/server.ts';
import { joinValue, type Value } from '../core/values.ts';
import { findProgram } from '../system/programs.ts';
import type { Agent } from './types.ts';

type Command = Pick<StdioTransport<Value>, 'command' | 'args'>;

const SCRIPT = /(^|[\\/])(npx|npm|pnpm|pnpx|yarn|corepack)$|\.(cmd|bat)$/i;
const READ_BY_CMD = /["%&<>^|\r\n]/;

function isScript(command: Value | undefined): command is string {
  return typeof command === 'string' && SCRIPT.test(command);
}

/** `notes-mcp` as `notes-mcp.cmd`, if that is the file which it names. */
function withScriptEnding(command: Value, host: Host): Value {
  if (typeof command !== 'string' || SCRIPT.test(command)) return command;
  return command + (/\.(cmd|bat)$/i.exec(findProgram(command, host) ?? '')?.[0] ?? '');
}

/** On Windows `npx`, `pnpm` and the like are batch files, which most agents cannot start directly. */
export function throughCmd(agent: Agent, { command: given, args }: Command, host: Host): Command {
  const command = withScriptEnding(given, host);
  if (agent.runsWindowsScripts || !isScript(command)) return { command: given, args };
  const words = [command, ...args].map((word) => joinValue(word, () => ''));
  if (words.some((word) => READ_BY_CMD.test(word))) {
    const message = `${agent.name} starts ${command} through cmd, which would act on an argument's " % & < > ^ or |.`;
    throw new CodedError('unsafe-value', message, {
      hint: 'Pass that value with --env, or register the script itself: node FILE.',
    });
  }
  // cmd strips the outer quotes of a line that starts with one, so a quoted path must not lead.
  const lead = command.includes(' ') ? ['/c', 'call'] : ['/c'];
  return { command: 'cmd', args: [...lead, command, ...args] };
}

/** The command that `throughCmd` was given. */
export function withoutCmd({ command, args }: Command): Command {
  const [script, ...rest] = args.slice(args[1] === 'call' ? 2 : 1);
  const isWrapped = command === 'cmd' && args[0] === '/c' && isScript(script);
  return isWrapped ? { command: script, args: rest } : { command, args };
}
