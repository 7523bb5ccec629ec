import { errorFinding, type Finding, ProbeFailure } from '../findings.ts';
import type { Message } from '../protocol.ts';

export const LARGEST_MESSAGE = 64 * 2 ** 20;

export interface Listener {
  onMessage(message: Message, bytes: number): void;
  /** Something arrived that is not protocol. */
  onNoise(finding: Finding): void;
  /** Nothing more can arrive. */
  onEnd(failure: ProbeFailure): void;
}

/** One way of reaching a server. Replies come through its listener. */
export interface Channel {
  /** Rejects with a `ProbeFailure` if this message cannot be answered. */
  send(message: Message, headers: Record<string, string>): Promise<void>;
  /** Closes the server's stdin, if it has one. */
  endInput?(): void;
  stderrTail?(): string[];
  /** Resolves when nothing of the session is left running. */
  close(): Promise<void>;
}

export function tooLarge(): ProbeFailure {
  return new ProbeFailure(
    errorFinding(
      'bad-result',
      `The server sent more than ${LARGEST_MESSAGE / 2 ** 20} MB without ending a message.`,
      'End each message with a line feed, and return large data in pages or as a link.',
    ),
  );
}
