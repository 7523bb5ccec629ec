import type { Context } from '../../core/host.ts';
import type { Connection } from '../connection.ts';
import { asFailure, type Finding, isError, quote, warningFinding } from '../findings.ts';
import { findTool, invoke } from '../invoke.ts';
import { type Fields, fieldsOf, type Tool, textBlocksOf } from '../protocol.ts';
import { describeError, type Reply } from '../replies.ts';
import { resultFindings } from './results.ts';

const SPARE_MS = 5000;

export interface PlannedCall {
  tool: string;
  args: Fields;
}

export interface CallOutcome {
  tool: string;
  outcome: 'result' | 'bad-result' | 'tool-error' | 'refused' | 'needs-input';
  durationMs: number;
  /** The start of what came back. */
  text: string;
}

/** Filled as the calls are made, so that it survives one that ends the session. */
interface CallLog {
  outcomes: CallOutcome[];
  findings: Finding[];
}

/** Makes each call once, in order, then repeats the read-only ones as stdin closes. */
export async function tryCalls(
  connection: Connection,
  tools: Tool[],
  calls: PlannedCall[],
  { onProgress }: Pick<Context, 'onProgress'>,
  { outcomes, findings }: CallLog,
): Promise<void> {
  const repeats: (() => Promise<Finding[]>)[] = [];
  for (const { tool: name, args } of calls) {
    const tool = findTool(tools, name);
    const isReadOnly = fieldsOf(tool.annotations).readOnlyHint === true;
    onProgress?.(`Calling ${name}`);
    const started = performance.now();
    const reply = await invoke(connection, tool, args, { keepsFullTimeout: !isReadOnly });
    const durationMs = Math.round(performance.now() - started);
    const found = await resultFindings(tool, args, reply, connection.era);
    const { outcome, text } = outcomeOf(reply);
    const isBad = found.some(isError);
    outcomes.push({ tool: name, durationMs, outcome: isBad ? 'bad-result' : outcome, text });
    findings.push(...found.map((finding) => ({ ...finding, tool: name })));
    if (isReadOnly) {
      repeats.push(() => repeat(connection, tool, args, durationMs * 3 + SPARE_MS));
    }
  }
  if (connection.session.launch.transport !== 'stdio') return;
  const running = repeats.map((start) => start());
  connection.session.endInput();
  findings.push(...(await Promise.all(running)).flat());
}

function outcomeOf({ result, error }: Reply): Pick<CallOutcome, 'outcome' | 'text'> {
  if (error) return { outcome: 'refused', text: describeError(error).join(' ') };
  if (result.resultType === 'input_required') return { outcome: 'needs-input', text: '' };
  return { outcome: result.isError ? 'tool-error' : 'result', text: textBlocksOf(result)[0] ?? '' };
}

async function repeat(
  connection: Connection,
  tool: Tool,
  args: Fields,
  timeoutMs: number,
): Promise<Finding[]> {
  try {
    await invoke(connection, tool, args, { timeoutMs, keepsFullTimeout: true });
    return [];
  } catch (error) {
    asFailure(error);
    const message = `A running call to ${quote(tool.name)} is dropped when stdin closes.`;
    const hint = 'When stdin ends, answer the calls that are running, then exit.';
    return [{ ...warningFinding('early-exit', message, hint), tool: tool.name }];
  }
}
