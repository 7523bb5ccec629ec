import type { Launch } from '../core/server.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { clip, errorOf, type Finding, isError, redactFinding, warningFinding } from './findings.ts';
import type { Era, Identity, Tool } from './protocol.ts';
import { envelopeFindings } from './rules/envelopes.ts';
import { nameFindings, offerFindings } from './rules/names.ts';
import {
  type ProbeContext,
  type ProbeOptions,
  runSession,
  type SessionResult,
  sessionOptions,
} from './run-session.ts';

const MODERN_ONLY = warningFinding(
  'modern-only',
  'The server refuses initialize, so agents that open with it, such as Gemini CLI, cannot connect.',
  'Serve the legacy era too.',
);

export interface Verification {
  /** `connected`: a handshake and a whole tool list, with nothing else on stdout. */
  status: 'connected' | 'needs-sign-in' | 'failed';
  identity?: Identity;
  instructions?: string;
  era?: Era;
  protocolVersion?: string;
  /** From start to the first reply. */
  startupMs?: number;
  tools: Tool[];
  /** With credentials hidden. If the server failed, the first one says why. */
  findings: Finding[];
}

export function verificationOf(
  { connection, startupMs, list, failure, noise }: SessionResult,
  redactor: Redactor,
  name?: string,
): Verification {
  const { identity, instructions, era, protocolVersion } = connection ?? {};
  const tools = list?.tools ?? [];
  const findings = [
    ...(failure ? [failure.finding] : []),
    ...noise.filter(isError),
    ...noise.filter((finding) => !isError(finding)),
    ...(connection && list ? offerFindings(connection, tools) : []),
    ...(connection && list ? envelopeFindings(connection, list) : []),
    ...(era === 'modern' ? [MODERN_ONLY] : []),
    ...nameFindings(tools, name ?? 'server'),
  ];
  const failed = failure !== undefined || noise.some(isError);
  const show = (text: string): string => clip(redactor.text(text), 80).replace(/\s/g, ' ');
  return {
    status: failure?.reason === 'sign-in' ? 'needs-sign-in' : failed ? 'failed' : 'connected',
    identity: identity && { name: show(identity.name), version: show(identity.version) },
    instructions,
    era,
    protocolVersion,
    startupMs,
    tools,
    findings: findings.map((finding) => redactFinding(finding, redactor)),
  };
}

/** A real handshake and tool list. Rejects only when cancelled. */
export async function verifyServer(
  launch: Launch,
  context: ProbeContext,
  options: ProbeOptions = {},
): Promise<Verification> {
  const settings = sessionOptions(launch, context, options);
  return verificationOf(await runSession(launch, settings), settings.redactor, options.name);
}

/** As `verifyServer`, but a server that failed is an error, coded with the rule that it broke. */
export async function requireWorking(
  launch: Launch,
  context: ProbeContext,
  options?: ProbeOptions,
): Promise<Verification> {
  const verification = await verifyServer(launch, context, options);
  const [cause] = verification.findings;
  if (verification.status === 'failed' && cause) throw errorOf(cause);
  return verification;
}
