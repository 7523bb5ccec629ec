"""Bounds what connections cost by idling, sending slowly or not reading, which uvicorn allows."""

import asyncio
import sys
from collections.abc import Callable

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from ..limits import KILOBYTE, LIMITS

# What a connection may leave unread without counting: refusals alone never reach it.
FREE_BYTES = 128 * KILOBYTE

# Those without a running call, longest first, and those whose client is behind with reading.
waiting: dict["Connection", None] = {}
behind: set["Connection"] = set()


def allow_open_files() -> None:
    """A shell often allows only 256 or 1,024, and with none left nobody could connect."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        # Half are for tools, services and the sockets that were only just accepted.
        wanted = 2 * LIMITS.connections
        if 0 <= allowed < wanted:
            allowed = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, most))
            LIMITS.connections = allowed // 2
            LIMITS.requests = min(LIMITS.requests, allowed // 4)


def is_backed_up() -> bool:
    # One huge answer on a slow line must not shut everyone else out.
    shares = (min(it.unread, LIMITS.unsent_bytes // 4) for it in behind if it.unread > FREE_BYTES)
    return sum(shares) > LIMITS.unsent_bytes


class Connection(H11Protocol):
    on_lost: Callable[[], None] | None = None
    lost_output = False
    _stage: str | None = None
    _sending: asyncio.TimerHandle | None = None
    _reading: asyncio.TimerHandle | None = None

    @property
    def unread(self) -> int:
        return self.transport.get_write_buffer_size()

    @property
    def is_receiving(self) -> bool:
        return self.conn.their_state is h11.SEND_BODY

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app_state = {**self.app_state, "connection": self}
        self._time_stage()
        # Refusing the newcomer instead would let idle sockets shut out /health.
        if len(self.connections) > LIMITS.connections:
            oldest = next(iter(waiting))
            del waiting[oldest]
            oldest.transport.abort()

    def handle_events(self) -> None:
        super().handle_events()
        self._time_stage()

    def pause_writing(self) -> None:
        super().pause_writing()
        behind.add(self)
        self._watch_reader(sys.maxsize)

    def resume_writing(self) -> None:
        super().resume_writing()
        behind.discard(self)
        cancel(self._reading)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        waiting.pop(self, None)
        self.lost_output = self in behind
        behind.discard(self)
        cancel(self._sending)
        cancel(self._reading)
        if self.on_lost:
            self.on_lost()

    def _watch_reader(self, before: int) -> None:
        if self.unread >= before:
            self.transport.abort()
        else:
            seconds = LIMITS.stalled_ms / 1000
            self._reading = self.loop.call_later(seconds, self._watch_reader, self.unread)

    def _time_stage(self) -> None:
        """Idling, the headers and the body each get one deadline. A running call has none here."""
        if self.is_receiving:
            stage, limit_ms = "body", LIMITS.request_ms
        elif self.conn.their_state is not h11.IDLE:
            stage, limit_ms = "call", 0
        elif self.cycle and not self.conn.trailing_data[0]:
            stage, limit_ms = "idle", LIMITS.idle_ms
        else:
            stage, limit_ms = "headers", LIMITS.headers_ms
        if stage == self._stage:
            return
        self._stage = stage
        cancel(self._sending)
        waiting.pop(self, None)
        if limit_ms:
            waiting[self] = None
            self._sending = self.loop.call_later(limit_ms / 1000, self.transport.close)


def cancel(timer: asyncio.TimerHandle | None) -> None:
    if timer:
        timer.cancel()
