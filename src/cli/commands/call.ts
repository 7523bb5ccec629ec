import { CodedError, usageError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { itemsOf } from '../../core/objects.ts';
import { printable } from '../../core/printable.ts';
import { DEFAULT_TIMEOUT_MS } from '../../core/server.ts';
import { unsetFinding } from '../../doctor/references.ts';
import { type Target, withTarget } from '../../doctor/target.ts';
import { parametersOf, parseArguments } from '../../probe/arguments.ts';
import { type CallRequest, callTool, toolsOf } from '../../probe/call.ts';
import { clip, type Finding, quote } from '../../probe/findings.ts';
import { findTool } from '../../probe/invoke.ts';
import { fieldsOf, stringOf, type Tool, type ToolResult } from '../../probe/protocol.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { findingsText, oneLine, wrapped } from '../findings.ts';
import { timeoutsOf } from '../install-flags.ts';
import { defineTarget, type TargetFlags, targetOf } from '../probe-flags.ts';
import { style } from '../style.ts';
import { table } from '../table.ts';

interface Flags extends TargetFlags {
  args?: string;
  describe?: boolean;
}

export const command: CliCommand<Flags> = {
  takesCommand: true,
  define(command): void {
    command
      .usage(
        '[options] <target> [tool] [key=value...]\n       mcp-install call [options] [tool] [key=value...] -- command args...',
      )
      .argument('[target]', 'a folder, script, URL, npm:PKG, pypi:PKG or registered name')
      .argument('[tool]', 'leave it out to list the tools and their arguments')
      .argument('[key=value...]', "converted by the tool's schema; repeat a key for a list")
      .option('--args <json>', 'the arguments as one JSON object, sent as they are')
      .option('--describe', "list the tool's arguments, and call nothing");
    defineTarget(command, "the wait for each reply (default for the call: the entry's, or 5m)");
  },
  examples: [
    'mcp-install call shop',
    'mcp-install call shop calculator operation=multiply operand1=7 operand2=8',
    `mcp-install call . calculator --args '{"operation":"add","operand1":1,"operand2":2}'`,
    'mcp-install call timestamp -- node dist/index.js',
  ],
  async run({ operands, trailing = [], flags, context }): Promise<Outcome> {
    // Beside a command, there is a target only if a second word is there to be the tool.
    const hasTarget = trailing.length === 0 || /^[^=]+$/.test(operands[1] ?? '');
    const [target, tool, ...pairs] = hasTarget ? operands : [undefined, ...operands];
    if (hasTarget && !target) {
      const hint = 'Give a registered name or a source, such as . for this project.';
      throw usageError('usage', 'call needs a server.', hint);
    }
    const { timeoutMs } = timeoutsOf(flags);
    const args = flags.args === undefined ? undefined : parseArguments(flags.args, '--args');

    return withTarget(targetOf(target, trailing, flags), context, async (server) => {
      const options = {
        redactor: server.redactor,
        timeoutMs: timeoutMs ?? server.startupTimeoutMs,
      };
      context.onProgress?.(`Connecting to ${server.name}`);
      try {
        if (tool !== undefined && !flags.describe) {
          const callTimeoutMs = timeoutMs ?? server.timeoutMs ?? DEFAULT_TIMEOUT_MS;
          const request = { ...options, tool, args, pairs: pairs as string[], callTimeoutMs };
          return await call(server, context, request);
        }
        const all = await toolsOf(server.launch, context, options);
        const tools = tool === undefined ? all : [findTool(all, tool)];
        const text = (): string => tools.map(toolText).join('\n\n') || 'The server has no tools.';
        return { data: { tools }, text };
      } catch (error) {
        throw blameUnset(error, server.unset);
      }
    });
  },
};

async function call({ launch }: Target, context: Context, request: CallRequest): Promise<Outcome> {
  const seen: { tool?: Tool; findings: Finding[] } = { findings: [] };
  try {
    const result = await callTool(launch, context, {
      ...request,
      onTool: (tool) => Object.assign(seen, { tool }),
      onFinding: (finding) => seen.findings.push(finding),
    });
    const failure = new CodedError('tool-error', `${quote(request.tool)} reported an error.`, {
      hint: 'Its result says why. --describe lists the arguments that it takes.',
    });
    return {
      data: { tool: request.tool, result, findings: seen.findings },
      failure: result.isError ? failure : undefined,
      text(): string {
        // Beside the result, so that what is piped on stays the result alone.
        if (seen.findings.length > 0) process.stderr.write(`${findingsText(seen.findings)}\n`);
        return resultText(result);
      },
    };
  } catch (error) {
    const { tool } = seen;
    if (!tool || !(error instanceof CodedError) || error.code !== 'bad-arguments') throw error;
    return { data: { arguments: parametersOf(tool) }, failure: error, text: () => toolText(tool) };
  }
}

function blameUnset(error: unknown, [variable]: string[]): unknown {
  if (!variable || !(error instanceof CodedError) || error.code !== 'start-failed') return error;
  const { message, hint } = unsetFinding(variable);
  return new CodedError(error.code, error.message, { hint: `${message} ${hint}` });
}

function toolText(tool: Tool): string {
  const description = oneLine(clip(stringOf(tool.description).replace(/\s+/g, ' '), 1000));
  const parameters = parametersOf(tool);
  const rows = parameters.map(({ name, type, required, default: usual }) => {
    const optional = usual === undefined ? 'optional' : `default ${JSON.stringify(usual)}`;
    const need = required ? 'required' : style.dim(oneLine(clip(optional, 60)));
    return [`  ${style.cyan(oneLine(clip(name, 64)))}`, oneLine(type), need];
  });
  const lines = table(['', '', ''], rows).split('\n').slice(1);
  const described = parameters.flatMap(({ description: about }, index) => [
    lines[index],
    about && `    ${style.dim(wrapped(oneLine(clip(about, 400)), 4))}`,
  ]);
  return [
    style.bold(oneLine(clip(tool.name, 128))),
    description && `  ${wrapped(description, 2)}`,
    ...(described.length > 0 ? described : [style.dim('  It takes no arguments.')]),
  ]
    .filter(Boolean)
    .join('\n');
}

/** The content, or else the data. JSON is indented for a person, and left as it came for a pipe. */
function resultText({ content, structuredContent, ...rest }: ToolResult): string {
  const blocks = itemsOf(content).map(blockText);
  const data = structuredContent ?? (Array.isArray(content) ? undefined : { content, ...rest });
  const text = blocks.join('\n') || JSON.stringify(data, null, 2) || '';
  const indents = process.stdout.isTTY && text === JSON.stringify(data);
  return printable(indents ? JSON.stringify(data, null, 2) : text.replaceAll('\r\n', '\n'));
}

function blockText(block: unknown): string {
  const { type, text, uri, mimeType, data, blob } = {
    ...fieldsOf(block),
    ...fieldsOf(fieldsOf(block).resource),
  } as Record<string, unknown>;
  if (typeof text === 'string') return text;
  const bytes = Buffer.byteLength(stringOf(data ?? blob), 'base64');
  const facts = [type, uri, mimeType].map(stringOf).concat(bytes ? `${bytes} bytes` : '');
  return `[${facts.filter(Boolean).join(', ')}]`;
}
