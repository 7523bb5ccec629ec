import type { Context } from '../core/host.ts';
import type { Launch } from '../core/server.ts';
import { createRedactor, type Redactor } from '../secrets/redactor.ts';
import { type Connection, connect } from './connection.ts';
import { asFailure, type Finding, type ProbeFailure } from './findings.ts';
import type { Tool } from './protocol.ts';
import { Session, type SessionOptions } from './session.ts';
import { listTools, type ToolList } from './tools.ts';

/** What Claude Code, Codex and OpenCode allow for start-up. */
const STARTUP_MS = 30_000;
const DOWNLOAD_MS = 3 * 60_000;
const DOWNLOADER =
  /(^|[\\/])(npx|pnpx|bunx|uvx|pipx|dnx|npm|pnpm|yarn|uv|deno|docker|podman)(\.\w+)?$/;

export interface ProbeOptions {
  /** The wait for each reply. The default is longer for a command that may download first. */
  timeoutMs?: number;
  /** Default: one that knows only the credentials that it can recognise in the launch. */
  redactor?: Redactor;
  /** What the server is registered as, which agents put before its tool names. */
  name?: string;
}

/** The host's environment names the proxy, if there is one. */
export type ProbeContext = Partial<Pick<Context, 'signal' | 'host'>>;

export function defaultWait(launch: Launch): number {
  const words = launch.transport === 'stdio' ? [launch.command, ...launch.args.slice(0, 2)] : [];
  return words.some((word) => DOWNLOADER.test(word)) ? DOWNLOAD_MS : STARTUP_MS;
}

export function sessionOptions(
  launch: Launch,
  { signal, host }: ProbeContext,
  { timeoutMs, redactor = createRedactor() }: ProbeOptions,
): SessionOptions {
  return {
    signal,
    env: host?.env,
    timeoutMs: timeoutMs ?? defaultWait(launch),
    redactor: redactor.forLaunch(launch),
  };
}

/** Reports stray stdout output at once, as the call that it interrupts may take long. */
export function noiseReporter({
  onProgress,
}: Pick<Context, 'onProgress'>): SessionOptions['onNoise'] {
  const said = new Set<string>();
  return ({ rule, message }) => {
    if (!said.has(message) && said.add(message)) onProgress?.(`${rule}: ${message}`);
  };
}

/** What one session gave before it ended or failed. Its text is not yet redacted. */
export interface SessionResult {
  connection?: Connection;
  startupMs?: number;
  list?: ToolList;
  failure?: ProbeFailure;
  noise: Finding[];
}

/** Starts or contacts a server, lists its tools, runs `then`, and leaves nothing running. */
export async function runSession(
  launch: Launch,
  options: SessionOptions,
  open: (session: Session) => Promise<Connection> = connect,
  then?: (connection: Connection, tools: Tool[]) => Promise<void>,
): Promise<SessionResult> {
  const outcome: SessionResult = { noise: [] };
  let session: Session | undefined;
  try {
    session = await Session.open(launch, options);
    const started = performance.now();
    outcome.connection = await open(session);
    outcome.startupMs = Math.round(performance.now() - started);
    outcome.list = await listTools(outcome.connection);
    await then?.(outcome.connection, outcome.list.tools);
  } catch (error) {
    outcome.failure = asFailure(error);
  } finally {
    await session?.close();
  }
  options.signal?.throwIfAborted();
  outcome.noise = session?.noise.filter((noise) => noise !== outcome.failure?.finding) ?? [];
  return outcome;
}
