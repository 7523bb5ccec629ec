/**
 * Stops one request. It stands in for an AbortController, which costs more than a quick call does
 * and so is made only for a tool that reads `signal`.
 */
export class Cancellation {
  /** The client has gone or given up, and must be sent nothing more. */
  cancelled = false;
  /** Set by whatever serves the request. */
  onCancel: (() => void) | undefined;
  /** Set by a request that stays open until it is told to finish. */
  onFinish: (() => void) | undefined;
  #controller: AbortController | undefined;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  get aborted(): boolean {
    return this.#controller?.signal.aborted === true;
  }

  /** Tells the tool to stop. The request can still be answered. */
  abort(reason?: unknown): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }

  cancel(): void {
    if (this.cancelled) return;
    this.cancelled = true;
    this.abort();
    this.onCancel?.();
  }

  /** Ends a subscription with a result. A tool call is left to run to its end. */
  finish(): void {
    this.onFinish?.();
  }
}
