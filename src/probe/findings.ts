import { CodedError } from '../core/errors.ts';
import { listOf } from '../core/text.ts';
import type { Redactor } from '../secrets/redactor.ts';

/** An error breaks an agent; a warning is advice. */
export type Severity = 'error' | 'warning';

export interface Finding {
  /** Stable, and safe to branch on. */
  rule: string;
  severity: Severity;
  message: string;
  /** The fix. */
  hint: string;
  /** What the server sent or printed, such as its last stderr lines. */
  evidence?: string[];
  tool?: string;
  /** The ids of the agents that it is known to break, where others cope. */
  breaks?: string[];
}

export function errorFinding(
  rule: string,
  message: string,
  hint: string,
  evidence?: string[],
): Finding {
  return { rule, severity: 'error', message, hint, ...(evidence?.length ? { evidence } : {}) };
}

export function warningFinding(...parts: Parameters<typeof errorFinding>): Finding {
  return { ...errorFinding(...parts), severity: 'warning' };
}

export function isError({ severity }: Finding): boolean {
  return severity === 'error';
}

/** `refused` is an answer, so another way of asking may still work. */
export type FailureReason = 'refused' | 'sign-in' | 'exited' | 'silent' | 'broken';

/** Ends a session with a server. Its text is raw until `redactFinding` has seen it. */
export class ProbeFailure extends Error {
  readonly finding: Finding;
  readonly reason: FailureReason;

  constructor(finding: Finding, reason: FailureReason = 'broken') {
    super(finding.message);
    this.finding = finding;
    this.reason = reason;
  }
}

/** Lets anything else through, such as a cancellation. */
export function asFailure(error: unknown): ProbeFailure {
  if (error instanceof ProbeFailure) return error;
  throw error;
}

const LONGEST_EVIDENCE = 240;
const LONGEST_MESSAGE = 600;
/** Far past what is shown, so that a credential is whole when it is looked for. */
const LONGEST_SEARCHED = 16_384;

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** A finding with its credentials hidden and the server's text cut to a readable length. */
export function redactFinding(finding: Finding, redactor: Redactor): Finding {
  const show = (text: string, length: number): string =>
    clip(redactor.text(text.slice(0, LONGEST_SEARCHED)), length);
  const { message, hint, evidence, tool } = finding;
  return {
    ...finding,
    message: show(message, LONGEST_MESSAGE),
    hint: clip(redactor.prose(hint.slice(0, LONGEST_SEARCHED)), LONGEST_MESSAGE),
    ...(evidence && { evidence: evidence.map((line) => show(line, LONGEST_EVIDENCE)) }),
    ...(tool !== undefined && { tool: show(tool, LONGEST_EVIDENCE) }),
  };
}

export function errorOf({ rule, message, hint, evidence = [] }: Finding): CodedError {
  return new CodedError(rule, [message, ...evidence.map((line) => `  │ ${line}`)].join('\n'), {
    hint,
  });
}

/** A name that the server chose, on one line. */
export function quote(name: string): string {
  return JSON.stringify(name);
}

export function quotedList(names: readonly string[]): string {
  return listOf(names.map(quote));
}
