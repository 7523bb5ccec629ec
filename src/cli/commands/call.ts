import { Option } from 'commander';
import { CodedError, usageError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { printable } from '../../core/printable.ts';
import { DEFAULT_TIMEOUT_MS } from '../../core/server.ts';
import { unsetFinding } from '../../doctor/references.ts';
import { type Target, withTarget } from '../../doctor/target.ts';
import { parametersOf, parseArguments } from '../../probe/arguments.ts';
import {
  type CallKind,
  type CallOptions,
  type CallRequest,
  callServer,
  offersOf,
} from '../../probe/call.ts';
import { type Finding, quote } from '../../probe/findings.ts';
import { findTool } from '../../probe/invoke.ts';
import { asTool } from '../../probe/offers.ts';
import type { Era, Tool } from '../../probe/protocol.ts';
import { offersText, promptText, resourceText, resultText, toolText } from '../call-text.ts';
import type { CliCommand, Invocation, Outcome } from '../command.ts';
import { findingsText } from '../findings.ts';
import { timeoutsOf } from '../install-flags.ts';
import { verbatim } from '../output.ts';
import { defineTarget, type TargetFlags, targetOf } from '../probe-flags.ts';
import { CLEAR_LINE, style } from '../style.ts';

interface Flags extends TargetFlags {
  resource?: string;
  prompt?: string;
  args?: string;
  describe?: boolean;
  era?: Era;
  verbose?: boolean;
}

const TEXTS = { tool: resultText, resource: resourceText, prompt: promptText };

export const command: CliCommand<Flags> = {
  takesCommand: true,
  define(command): void {
    command
      .usage(
        '[options] <target> [tool] [key=value...]\n       mcp-install call [options] [tool] [key=value...] -- command args...',
      )
      .argument('[target]', 'a folder, script, URL, npm:PKG, pypi:PKG or registered name')
      .argument('[tool]', 'leave it out to list the tools, resources and prompts')
      .argument('[key=value...]', "converted by the tool's schema; repeat a key for a list")
      .addOption(
        new Option('--resource <uri>', 'read this resource').conflicts([
          'prompt',
          'args',
          'describe',
        ]),
      )
      .option('--prompt <name>', 'get this prompt, with key=value for its arguments')
      .option('--args <json>', 'the arguments as one JSON object, sent as they are')
      .option('--describe', "list the tool's or prompt's arguments, and call nothing")
      .addOption(
        new Option('--era <era>', 'speak only this era of the protocol').choices([
          'modern',
          'legacy',
        ]),
      )
      .option('--verbose', "show the server's stderr as it comes, and not only on failure");
    defineTarget(command, "the wait for each reply (default for the call: the entry's, or 5m)");
  },
  examples: [
    'mcp-install call shop',
    'mcp-install call shop calculator operation=multiply operand1=7 operand2=8',
    `mcp-install call . calculator --args '{"operation":"add","operand1":1,"operand2":2}'`,
    'mcp-install call shop --resource orders://1024',
    'mcp-install call shop --prompt review_order order_id=1024',
    'mcp-install call timestamp -- node dist/index.js',
  ],
  async run(invocation): Promise<Outcome> {
    const { trailing = [], flags, context, interactive } = invocation;
    const { target, kind, name, pairs } = wordsOf(invocation);
    const { timeoutMs } = timeoutsOf(flags);
    const args = flags.args === undefined ? undefined : parseArguments(flags.args, '--args');

    return withTarget(targetOf(target, trailing, flags), context, async (server) => {
      const options: CallOptions = {
        redactor: server.redactor,
        timeoutMs: timeoutMs ?? server.startupTimeoutMs,
        era: flags.era,
        onStderr: flags.verbose ? showStderr : undefined,
        // For a list too, as a server may offer some tools only to a client that can answer.
        answer: interactive
          ? (await import('../answer.ts')).answerer(server.name, context)
          : undefined,
      };
      context.onProgress?.(`Connecting to ${server.name}`);
      try {
        if (name === undefined || flags.describe) {
          return await describe(server, context, options, { kind, name });
        }
        const callTimeoutMs = timeoutMs ?? server.timeoutMs ?? DEFAULT_TIMEOUT_MS;
        return await call(server, context, {
          ...options,
          kind,
          name,
          args,
          pairs,
          callTimeoutMs,
        });
      } catch (error) {
        throw blameUnset(error, server.unset);
      }
    });
  },
};

interface Words {
  target?: string;
  kind: CallKind;
  name?: string;
  pairs: string[];
}

function wordsOf({ operands, trailing = [], flags }: Invocation<Flags>): Words {
  const kind = (['resource', 'prompt'] as const).find((it) => flags[it] !== undefined) ?? 'tool';
  // Beside a command, there is a target only if a word is left over to be one.
  const spare = operands[kind === 'tool' ? 1 : 0] ?? '';
  const hasTarget = trailing.length === 0 || /^[^=]+$/.test(spare);
  const target = hasTarget ? operands[0] : undefined;
  if (hasTarget && !target) {
    const hint = 'Give a registered name or a source, such as . for this project.';
    throw usageError('usage', 'call needs a server.', hint);
  }
  const pairs = operands.slice(Number(hasTarget));
  if (kind === 'resource' && pairs.length > 0) {
    throw usageError('usage', 'A resource takes no arguments.', 'Write the values into its URI.');
  }
  return { target, kind, name: kind === 'tool' ? pairs.shift() : flags[kind], pairs };
}

async function describe(
  { launch }: Target,
  context: Context,
  options: CallOptions,
  { kind, name }: Pick<Words, 'kind' | 'name'>,
): Promise<Outcome> {
  const offers = await offersOf(launch, context, options, name === undefined ? undefined : kind);
  if (name === undefined) return { data: offers, text: () => offersText(offers) };
  const list = kind === 'tool' ? 'tools' : 'prompts';
  const found = findTool(offers[list], name, kind);
  return {
    data: { [list]: [found] },
    text: () => toolText(kind === 'tool' ? found : asTool(found)),
  };
}

async function call({ launch }: Target, context: Context, request: CallRequest): Promise<Outcome> {
  const { kind, name } = request;
  const seen: { tool?: Tool; findings: Finding[] } = { findings: [] };
  try {
    const { result, refusal, stderr } = await callServer(launch, context, {
      ...request,
      onTool: (tool) => Object.assign(seen, { tool }),
      onFinding: (finding) => seen.findings.push(finding),
    });
    const hint = 'Its result says why. --describe lists the arguments that it takes.';
    const reported = new CodedError('tool-error', `${quote(name)} reported an error.`, { hint });
    const failure = refusal ?? (result?.isError ? reported : undefined);
    return {
      data: { [kind]: name, result, findings: seen.findings, ...(failure && { stderr }) },
      failure,
      text(): string {
        // Beside the result, so that what is piped on stays the result alone.
        if (seen.findings.length > 0) process.stderr.write(`${findingsText(seen.findings)}\n`);
        if (failure && !request.onStderr && stderr.length > 0) {
          process.stderr.write("The end of the server's stderr (--verbose shows all of it):\n");
          stderr.forEach(showStderr);
        }
        return result ? verbatim(TEXTS[kind](result)) : '';
      },
    };
  } catch (error) {
    const { tool } = seen;
    if (!tool || !(error instanceof CodedError) || error.code !== 'bad-arguments') throw error;
    return { data: { arguments: parametersOf(tool) }, failure: error, text: () => toolText(tool) };
  }
}

function showStderr(line: string): void {
  const { stderr } = process;
  stderr.write(`${stderr.isTTY ? CLEAR_LINE : ''}  ${style.dim('│')} ${printable(line)}\n`);
}

function blameUnset(error: unknown, [variable]: string[]): unknown {
  if (!variable || !(error instanceof CodedError) || error.code !== 'start-failed') return error;
  const { message, hint } = unsetFinding(variable);
  return new CodedError(error.code, error.message, { hint: `${message} ${hint}` });
}
