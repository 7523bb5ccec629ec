// Part of the library's types, so nothing here may lead to Node's.

/** `error` is a JSON-RPC error, and `tool-error` a result with `isError`. */
export type RequestOutcome = 'ok' | 'error' | 'tool-error' | 'cancelled' | 'unanswered';

export type LogFacts =
  | { event: 'start' | 'exit' | 'stderr' | 'stdout'; text: string }
  | {
      event: 'request';
      method: string;
      /** The tool or prompt. */
      target?: string;
      durationMs: number;
      outcome: RequestOutcome;
      code?: number;
      /** JSON text, kept only under `--log-payloads`, and cut short if it is long. */
      params?: string;
      reply?: string;
    };

/** One line of a server's log. */
export type LogEvent = LogFacts & {
  /** In ISO 8601. */
  time: string;
  agent: string;
  project?: string;
  /** The launcher's process id, which tells an agent's sessions apart. */
  pid: number;
};
