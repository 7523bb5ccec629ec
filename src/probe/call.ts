import { setTimeout as sleep } from 'node:timers/promises';
import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { DEFAULT_TIMEOUT_MS, type Launch } from '../core/server.ts';
import { convertPairs, requireArguments } from './arguments.ts';
import { ask, type Connection, connectForCalls, discover, initialize } from './connection.ts';
import { clip, errorOf, type Finding, quote, redactFinding } from './findings.ts';
import { nameHeader } from './header-parameters.ts';
import { findTool, invoke } from './invoke.ts';
import { asTool, listOffers, type Offers } from './offers.ts';
import {
  type Era,
  type Fields,
  fieldsOf,
  stringOf,
  type Tool,
  type ToolResult,
} from './protocol.ts';
import { ELICIT } from './questions.ts';
import { describeError, type Reply } from './replies.ts';
import { shapeFindings } from './rules/results.ts';
import { noiseReporter, type ProbeOptions, runSession, sessionOptions } from './run-session.ts';
import type { RequestOptions, SessionOptions } from './session.ts';

const MISSING_CAPABILITY = -32021;
const MOST_ROUNDS = 50;
const RETRY_MS = 100;
/** A call may have started services, and our templates give those 5 s to stop. */
const STOP_MS = 6000;
const LONGEST_TEXT = 2000;
const HINTS = {
  tool: 'Check the arguments: --describe lists them.',
  prompt: 'Check the arguments: --describe lists them.',
  resource: 'Check the URI: call lists the resources when it is given only the server.',
};

export type CallKind = keyof typeof HINTS;

export interface CallOptions extends ProbeOptions, Pick<SessionOptions, 'onStderr' | 'answer'> {
  /** Default: legacy where the server has it, but modern over HTTP. */
  era?: Era;
  /** Told what would break an agent and does not stop the call, such as noise on stdout. */
  onFinding?: (finding: Finding) => void;
}

export interface CallRequest extends CallOptions {
  kind: CallKind;
  /** For a resource, its URI. */
  name: string;
  /** Sent as they are, for the server to judge. */
  args?: Fields;
  /** `key=value` words, converted by the tool's schema and set over `args`. */
  pairs?: readonly string[];
  /** For the call itself. Default: `timeoutMs`, or else five minutes. */
  callTimeoutMs?: number;
  /** Told the definition before the arguments are looked at. */
  onTool?: (tool: Tool) => void;
}

/** A tool's own failure is a result, with `isError`. A call that has no result has a refusal. */
export interface CallOutcome {
  result?: ToolResult;
  refusal?: CodedError;
  /** Its last lines, with credentials hidden. */
  stderr: string[];
}

type CallContext = Partial<Pick<Context, 'signal' | 'onProgress' | 'host'>>;
/** Sends the request, with the answers to its last round if it had one. */
type Send = (options: RequestOptions, answers: Fields) => Promise<Reply>;

/** Calls a tool, reads a resource or gets a prompt. */
export async function callServer(
  launch: Launch,
  context: CallContext,
  request: CallRequest,
): Promise<CallOutcome> {
  const { value, stderr } = await inSession(launch, context, request, async (connection, tools) =>
    complete(connection, await senderFor(connection, tools, request), context, request),
  );
  return { ...value, stderr };
}

/** Everything that the server lists or, with `only`, enough to find one of that kind. */
export async function offersOf(
  launch: Launch,
  context: CallContext,
  options: CallOptions,
  only?: CallKind,
): Promise<Offers> {
  const list = (connection: Connection, tools: Tool[]): Promise<Offers> =>
    listOffers(connection, tools, only && (only === 'prompt' ? ['prompts'] : []));
  return (await inSession(launch, context, options, list)).value;
}

async function inSession<T>(
  launch: Launch,
  context: CallContext,
  request: CallOptions,
  work: (connection: Connection, tools: Tool[]) => Promise<T>,
): Promise<{ value: T; stderr: string[] }> {
  const { era, onStderr, answer } = request;
  const options = {
    ...sessionOptions(launch, context, request),
    toleratesNoise: true,
    onNoise: noiseReporter(context),
    onStderr,
    answer,
    stopMs: STOP_MS,
  };
  const open = era ? { modern: discover, legacy: initialize }[era] : connectForCalls;
  let value!: T;
  const { failure, noise, connection } = await runSession(
    launch,
    options,
    open,
    async (...args) => {
      value = await work(...args);
    },
  );
  for (const finding of noise) request.onFinding?.(redactFinding(finding, options.redactor));
  if (failure) throw errorOf(redactFinding(failure.finding, options.redactor));
  // Read once the server has ended, as its log may arrive after its reply.
  const stderr = connection?.session.stderrTail() ?? [];
  return { value, stderr: stderr.map((line) => clip(line, LONGEST_TEXT)) };
}

async function senderFor(
  connection: Connection,
  tools: Tool[],
  request: CallRequest,
): Promise<Send> {
  const { kind, name } = request;
  const headers = connection.era === 'modern' ? nameHeader(name) : {};
  const sender =
    (method: string, params: Fields): Send =>
    (options, answers): Promise<Reply> =>
      ask(connection, method, { ...params, ...answers }, { ...options, headers });
  if (kind === 'resource') return sender('resources/read', { uri: name });

  const listed =
    kind === 'tool' ? tools : (await listOffers(connection, [], ['prompts'])).prompts.map(asTool);
  const tool = findTool(listed, name, kind);
  request.onTool?.(tool);
  const args = { ...request.args, ...convertPairs(tool, request.pairs ?? []) };
  if (!request.args) requireArguments(tool, args);
  if (kind === 'prompt') return sender('prompts/get', { name, arguments: args });
  return (options, answers) => invoke(connection, tool, args, options, answers);
}

/** Repeats the request for as long as the server wants input that we can give. */
async function complete(
  { session, era }: Connection,
  send: Send,
  { onProgress, signal }: CallContext,
  request: CallRequest,
): Promise<Omit<CallOutcome, 'stderr'>> {
  const { kind, name } = request;
  const { redactor } = session.options;
  const report = (update: Fields): void =>
    onProgress?.(clip(redactor.text(progressLine(request, update)), 200));
  const timeoutMs = request.callTimeoutMs ?? request.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  const refuse = (code: string, problem: string, hint: string): { refusal: CodedError } => ({
    refusal: new CodedError(code, clip(redactor.text(`${quote(name)} ${problem}`), LONGEST_TEXT), {
      hint,
    }),
  });
  const cannotAnswer = (): { refusal: CodedError } =>
    refuse(
      'needs-input',
      'asks for more input.',
      session.questions
        ? 'It needs what only an agent has, such as a model or roots. Call it from one.'
        : 'To answer it, run this on a terminal, without --json and with CI unset.',
    );

  let answers: Fields = {};
  for (let round = 0; round < MOST_ROUNDS; round++) {
    report({});
    const { result, error } = await send({ timeoutMs, onProgress: report }, answers);
    if (error?.code === MISSING_CAPABILITY) return cannotAnswer();
    if (error) {
      const problem = `was refused with error ${describeError(error).join('\n')}`;
      // Generated servers say here why they refuse, which may have nothing to do with the request.
      const reason = fieldsOf(error.data).code;
      const hint =
        typeof reason === 'string' && reason !== 'INVALID_INPUT'
          ? `The server gives the code ${quote(redactor.text(reason))}.`
          : HINTS[kind];
      return refuse(`${kind}-error`, problem, hint);
    }
    if (result.resultType !== 'input_required') {
      const findings = kind === 'tool' ? shapeFindings(quote(name), result, era) : [];
      for (const finding of findings) request.onFinding?.(redactFinding(finding, redactor));
      // A result is what was asked for, but an error may quote a credential by accident.
      return { result: result.isError ? redactor.entry(result) : result };
    }

    const wanted = Object.entries(fieldsOf(result.inputRequests));
    const responses = new Map<string, Fields>();
    if (wanted.some(([, it]) => fieldsOf(it).method !== ELICIT)) return cannotAnswer();
    for (const [key, question] of wanted) {
      if (!session.questions) return cannotAnswer();
      responses.set(key, await session.questions.put(fieldsOf(fieldsOf(question).params)));
    }
    // With no question, the server is only asking us to come back.
    if (wanted.length === 0) await sleep(RETRY_MS, undefined, { signal });
    const inputResponses = wanted.length > 0 ? Object.fromEntries(responses) : undefined;
    answers = { inputResponses, requestState: result.requestState };
  }
  const hint = 'A server must give its result once it has its answers.';
  return refuse('needs-input', `still asks for input after ${MOST_ROUNDS} rounds.`, hint);
}

function progressLine({ kind, name }: CallRequest, { progress, total, message }: Fields): string {
  const verb = { tool: 'Calling', resource: 'Reading', prompt: 'Getting' }[kind];
  const amount = [progress, total].filter((part) => typeof part === 'number').join('/');
  const detail = `${amount} ${stringOf(message)}`.trim();
  return `${verb} ${name}${detail && `: ${detail}`}`;
}
