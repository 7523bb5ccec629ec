"""The process's standard streams. One stray write to stdout can hang an agent."""

import asyncio
import contextlib
import io
import os
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, NamedTuple

from .limits import LIMITS


class Pipes(NamedTuple):
    requests: int
    replies: int


def claim_pipes() -> Pipes:
    """From here on, whatever Python, C or a child process prints goes to stderr."""
    pipes = Pipes(requests=os.dup(0), replies=os.dup(1))
    point_at_nothing(0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def point_at_nothing(descriptor: int) -> None:
    with open(os.devnull, "r+b") as nothing:
        os.dup2(nothing.fileno(), descriptor)


class Forgiving(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            # Also spares the programs that tools start, which would die of the broken pipe.
            point_at_nothing(1)
            point_at_nothing(2)
            return len(data)


def outlive_log_reader() -> None:
    """A `print` must not fail its tool because nobody reads the log any more."""
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(Forgiving(descriptor, "w", closefd=False)),
            encoding="utf-8",
            errors="backslashreplace",
            line_buffering=True,
        )
        for descriptor in (1, 2)
    )


class LineWriter:
    """Writes in a thread, so that a reader that stalls never stalls the event loop."""

    def __init__(
        self, descriptor: int, on_closed: Callable[[], object] = lambda: None, *, delay: float = 0
    ) -> None:
        """The lines of `delay` seconds share one write, as waking the thread costs more than a line."""
        self._delay = delay
        self.unread = 0
        self._descriptor = descriptor
        self._on_closed = on_closed
        self._loop = asyncio.get_running_loop()
        self._lines: list[bytes] = []
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._is_writing = False
        self._written = asyncio.Event()
        threading.Thread(target=self._write_queued, daemon=True).start()

    @property
    def is_behind(self) -> bool:
        return self.unread > LIMITS.backlog_bytes

    def write(self, line: bytes) -> None:
        self._lines += (line, b"\n")
        self.unread += len(line) + 1
        if not self._is_writing:
            self._is_writing = True
            self._loop.call_later(self._delay, self._hand_over, 0)

    async def send(self, data: bytes) -> None:
        await self.caught_up(LIMITS.backlog_bytes)
        self.write(data)

    async def caught_up(self, unread: int = 0) -> None:
        while self.unread > unread:
            self._written.clear()
            await self._written.wait()

    def _hand_over(self, written: int) -> None:
        self.unread -= written
        self._written.set()
        self._is_writing = bool(self._lines)
        if self._lines:
            self._queue.put(b"".join(self._lines))
            self._lines.clear()

    def _write_queued(self) -> None:
        while True:
            size = self._write_all(self._queue.get())
            call_from_thread(self._loop, self._hand_over, size)

    def _write_all(self, data: bytes) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        except OSError:
            call_from_thread(self._loop, self._on_closed)
        return len(data)


def call_from_thread(
    loop: asyncio.AbstractEventLoop, function: Callable[..., object], *args: object
) -> None:
    """For a thread that may outlast the loop."""
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(function, *args)
