import type { Readable, Writable } from 'node:stream';

/** The real server, as newline-delimited JSON in both directions. */
export interface Upstream {
  /** Ending it says that the agent has gone. */
  input: Writable;
  output: Readable;
  /** Its stderr, if that is to be logged. Otherwise it writes to ours. */
  errors?: Readable;
  /** How it ended, to follow "The server", as in `exited with code 1`. */
  closed: Promise<string>;
  exitCode?: number;
  /** Ends it within seconds, whatever it does. */
  stop(): void;
}
