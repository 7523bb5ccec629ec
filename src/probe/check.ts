import type { Context } from '../core/host.ts';
import type { Launch } from '../core/server.ts';
import { type Connection, connect, discoverWithDeadline } from './connection.ts';
import {
  asFailure,
  clip,
  type Finding,
  isError,
  redactFinding,
  warningFinding,
} from './findings.ts';
import { findTool } from './invoke.ts';
import type { Era, Tool } from './protocol.ts';
import { agentSchemaFindings } from './rules/agent-schemas.ts';
import { type CallOutcome, type PlannedCall, tryCalls } from './rules/calls.ts';
import { contractFindings } from './rules/contract.ts';
import { descriptionFindings, hiddenFindings } from './rules/descriptions.ts';
import { envelopeFindings } from './rules/envelopes.ts';
import { exposureFindings } from './rules/exposure.ts';
import { schemaFindings } from './rules/schemas.ts';
import {
  noiseReporter,
  type ProbeContext,
  type ProbeOptions,
  runSession,
  type SessionResult,
  sessionOptions,
} from './run-session.ts';
import type { Session, SessionOptions } from './session.ts';
import { tokensFor } from './tokens.ts';
import { type Verification, verificationOf } from './verify.ts';

export interface CheckOptions extends ProbeOptions {
  /** The only tools that are called. */
  calls?: PlannedCall[];
  /** The tools as they were, for `contract-changed`. */
  snapshot?: Tool[];
}

export interface CheckReport extends Verification {
  /** Whether `tools` is the server's whole list, which it can be even if the server failed. */
  listed: boolean;
  eras: { era: Era; protocolVersion: string }[];
  /** A rough count of what the tool list and instructions add to the model's context. */
  tokens: number;
  calls: CallOutcome[];
}

/** Tries each era in a session of its own, as the first request may fix a process's era. */
export async function checkServer(
  launch: Launch,
  context: ProbeContext & Pick<Context, 'onProgress'>,
  options: CheckOptions = {},
): Promise<CheckReport> {
  const settings = { ...sessionOptions(launch, context, options), onNoise: noiseReporter(context) };
  const { calls = [], snapshot } = options;
  const outcomes: CallOutcome[] = [];
  const findings: Finding[] = [];
  let called = calls.length === 0;
  async function makeCalls(connection: Connection, tools: Tool[]): Promise<void> {
    if (called) return;
    called = true;
    await tryCalls(connection, tools, calls, context, { outcomes, findings });
  }

  const first = await runSession(launch, settings, connect, async (connection, tools) => {
    for (const { tool } of calls) findTool(tools, tool);
    if (connection.era === 'modern') await makeCalls(connection, tools);
  });
  const sessions = [first];
  if (first.connection?.era === 'legacy' && !first.failure) {
    if (launch.transport !== 'sse') {
      // As agents do, fall back on the same process: that saves a start if there are calls to make.
      const open = (session: Session): Promise<Connection> =>
        discoverWithDeadline(session, first.startupMs).catch((error) => {
          if (called || asFailure(error).reason !== 'refused') throw error;
          return connect(session);
        });
      const second = await runSession(launch, settings, open, makeCalls);
      if (second.connection) sessions.push(second);
      else findings.push(...discoverFindings(second));
    }
    // Agents prefer the modern era, so calls are made in this one only where it is the only one.
    if (!called) sessions.push(await runSession(launch, settings, connect, makeCalls));
  }

  const verification = verificationOf(first, settings.redactor, options.name);
  const { tools, instructions } = verification;
  const more = [
    ...sessions.slice(1).flatMap(laterFindings),
    ...findings,
    ...(snapshot && first.list ? contractFindings(snapshot, tools) : []),
    ...(await staticFindings(launch, settings, first)),
  ];
  const all = [
    ...verification.findings,
    ...more.map((one) => redactFinding(one, settings.redactor)),
  ];
  return {
    ...verification,
    findings: ordered(all),
    listed: first.list !== undefined,
    eras: erasOf(sessions),
    tokens: tokensFor(tools, instructions),
    calls: outcomes.map((outcome) => ({
      ...outcome,
      text: clip(settings.redactor.text(outcome.text).replace(/\s+/g, ' '), 120),
    })),
  };
}

function laterFindings({ connection, list, failure, noise }: SessionResult): Finding[] {
  const envelopes = connection && list ? envelopeFindings(connection, list) : [];
  return [...(failure ? [failure.finding] : []), ...noise, ...envelopes];
}

/** The rules that need no call. */
async function staticFindings(
  launch: Launch,
  settings: SessionOptions,
  { connection, list }: SessionResult,
): Promise<Finding[]> {
  if (!connection || !list) return [];
  const remote = launch.transport !== 'stdio';
  const byName = new Map(list.tools.map((tool) => [tool.name, tool]));
  return [
    ...(remote ? await exposureFindings(launch, settings) : []),
    ...hiddenFindings('The text of the instructions', connection.instructions),
    ...agentSchemaFindings(list.tools),
    ...list.tools.flatMap((tool) =>
      [...schemaFindings(tool, remote), ...descriptionFindings(tool, byName)].map((finding) => ({
        ...finding,
        tool: tool.name,
      })),
    ),
  ];
}

function discoverFindings({ failure }: SessionResult): Finding[] {
  if (failure?.reason !== 'silent' && failure?.reason !== 'exited') return [];
  const does = failure.reason === 'silent' ? 'ignores' : 'exits on';
  const message = `The server ${does} server/discover, which Claude Code, Codex and Copilot send first.`;
  const hint = 'Answer an unknown method with error -32601, or upgrade its MCP SDK.';
  return [warningFinding('discover-unanswered', message, hint)];
}

function erasOf(sessions: SessionResult[]): CheckReport['eras'] {
  const served = new Map(
    sessions.flatMap(({ connection }) =>
      connection ? [[connection.era, connection.protocolVersion] as const] : [],
    ),
  );
  return [...served].map(([era, protocolVersion]) => ({ era, protocolVersion })).reverse();
}

/** Errors first, and once each: the same fault shows in every session. */
function ordered(findings: Finding[]): Finding[] {
  const seen = new Set<string>();
  return findings
    .toSorted((one, other) => Number(isError(other)) - Number(isError(one)))
    .filter(({ message }) => !seen.has(message) && seen.add(message));
}
