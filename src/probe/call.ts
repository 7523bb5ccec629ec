import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { DEFAULT_TIMEOUT_MS, type Launch } from '../core/server.ts';
import { convertPairs, requireArguments } from './arguments.ts';
import { type Connection, connectForCalls } from './connection.ts';
import { clip, errorOf, type Finding, quote, redactFinding } from './findings.ts';
import { findTool, invoke } from './invoke.ts';
import { type Fields, stringOf, type Tool, type ToolResult } from './protocol.ts';
import { describeError } from './replies.ts';
import { shapeFindings } from './rules/results.ts';
import { noiseReporter, type ProbeOptions, runSession, sessionOptions } from './run-session.ts';

export interface CallRequest extends ProbeOptions {
  tool: string;
  /** Sent as they are, for the server to judge. */
  args?: Fields;
  /** `key=value` words, converted by the tool's schema and set over `args`. */
  pairs?: readonly string[];
  /** For the call itself. Default: `timeoutMs`, or else five minutes. */
  callTimeoutMs?: number;
  /** Told the tool's definition before its arguments are looked at. */
  onTool?: (tool: Tool) => void;
  /** Told what would break an agent and does not stop the call, such as noise on stdout. */
  onFinding?: (finding: Finding) => void;
}

type CallContext = Pick<Context, 'signal' | 'onProgress'>;

/** Calls one tool once. A tool's own failure is a result, with `isError`. */
export async function callTool(
  launch: Launch,
  context: CallContext,
  request: CallRequest,
): Promise<ToolResult> {
  let result: ToolResult = {};
  await withTools(launch, context, request, async (connection, tools) => {
    result = await call(connection, findTool(tools, request.tool), context, request);
  });
  return result;
}

export async function toolsOf(
  launch: Launch,
  context: CallContext,
  options: ProbeOptions,
): Promise<Tool[]> {
  return withTools(launch, context, options);
}

async function withTools(
  launch: Launch,
  context: CallContext,
  request: Omit<CallRequest, 'tool'>,
  then?: (connection: Connection, tools: Tool[]) => Promise<void>,
): Promise<Tool[]> {
  const options = {
    ...sessionOptions(launch, context, request),
    toleratesNoise: true,
    onNoise: noiseReporter(context),
  };
  const { failure, noise, list } = await runSession(launch, options, connectForCalls, then);
  for (const finding of noise) request.onFinding?.(redactFinding(finding, options.redactor));
  if (failure) throw errorOf(redactFinding(failure.finding, options.redactor));
  return list?.tools ?? [];
}

async function call(
  connection: Connection,
  tool: Tool,
  { onProgress }: CallContext,
  request: CallRequest,
): Promise<ToolResult> {
  const { redactor } = connection.session.options;
  request.onTool?.(tool);
  const args = { ...request.args, ...convertPairs(tool, request.pairs ?? []) };
  if (!request.args) requireArguments(tool, args);

  onProgress?.(`Calling ${tool.name}`);
  const { result, error } = await invoke(connection, tool, args, {
    timeoutMs: request.callTimeoutMs ?? request.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    onProgress: (update) => onProgress?.(clip(redactor.text(progressLine(tool, update)), 200)),
  });
  if (error) {
    const detail = clip(redactor.text(describeError(error).join('\n')), 2000);
    throw new CodedError('tool-error', `${quote(tool.name)} was refused with error ${detail}`, {
      hint: 'Check the arguments: --describe lists them.',
    });
  }
  if (result.resultType === 'input_required') {
    throw new CodedError('needs-input', `${quote(tool.name)} asks for more input.`, {
      hint: 'Call it from an agent, which can put its questions to you.',
    });
  }
  for (const finding of shapeFindings(quote(tool.name), result, connection.era)) {
    request.onFinding?.(redactFinding(finding, redactor));
  }
  // A result is what was asked for, but an error may quote a credential by accident.
  return result.isError ? redactor.entry(result) : result;
}

function progressLine(tool: Tool, { progress, total, message }: Fields): string {
  const amount = [progress, total].filter((part) => typeof part === 'number').join('/');
  return `Calling ${tool.name}: ${amount} ${stringOf(message)}`.trimEnd();
}
