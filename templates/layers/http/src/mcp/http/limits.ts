/** What one client can cost. Past these, a request is refused or its connection is closed. */
export const LIMITS = {
  bodyBytes: 4 * 1024 * 1024,
  /** All the bodies that are being read or run. A small one is not counted, and so always fits. */
  heldBytes: 64 * 1024 * 1024,
  smallBodyBytes: 16 * 1024,
  /** All the answers that clients have yet to take. Past it, no call starts. */
  unsentBytes: 64 * 1024 * 1024,
  /** Past this, each new connection takes the place of one that has no call. */
  connections: 4096,
  /** Requests on one connection that wait for the answer to an earlier one. */
  pipelined: 32,
  /** Requests being run or answered: subscriptions too, and each one in a batch. */
  requests: 2048,
  /** Streams held open for change notifications. */
  subscriptions: 1024,
  /** For a slow sender: time to send the headers, and the whole request. */
  headersMs: 10_000,
  requestMs: 30_000,
  /** For a slow reader: time without taking a byte, and bytes unread before progress is skipped. */
  stalledMs: 30_000,
  backlogBytes: 1024 * 1024,
  /** A quiet stream sends a comment this often, so that proxies keep it and dead peers show. */
  heartbeatMs: 10_000,
  /** Longer than the usual 60 s of proxies, which then never reuse a connection as it closes. */
  idleMs: 65_000,
};
