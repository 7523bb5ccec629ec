"""What clients can cost. Past these, a request is refused or its connection is closed."""

from dataclasses import dataclass

KILOBYTE = 1024
MEGABYTE = 1024 * KILOBYTE


@dataclass
class Limits:
    # Messages being served, subscriptions and each part of a batch included.
    requests: int = 2048
    subscriptions: int = 1024
    # Messages in one batch, which only revision 2025-03-26 sends.
    batch_length: int = 100
    # For plain `def` functions, which may never return: threads for one of them, and for all.
    function_threads: int = 64
    threads: int = 512
    # One message on stdio, and one body over HTTP.
    line_bytes: int = 16 * MEGABYTE
    body_bytes: int = 4 * MEGABYTE
    # All requests being read or served. A small one needs no share, so large ones cannot stop it.
    held_bytes: int = 64 * MEGABYTE
    small_body_bytes: int = 16 * KILOBYTE
    # Output that waits to be read: before progress is skipped, and before no new call starts.
    backlog_bytes: int = MEGABYTE
    unsent_bytes: int = 64 * MEGABYTE
    connections: int = 4096
    # For a slow sender: time to send the headers, and then the body.
    headers_ms: int = 10_000
    request_ms: int = 30_000
    # For a slow reader: time without taking a byte.
    stalled_ms: int = 30_000
    # A quiet reply sends a comment this often, so that proxies keep it and dead peers show.
    heartbeat_ms: int = 10_000
    # Longer than the usual 60 s of proxies, which then never reuse a connection as it closes.
    idle_ms: int = 65_000


LIMITS = Limits()
