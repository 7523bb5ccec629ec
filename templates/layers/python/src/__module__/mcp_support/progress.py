"""Thins one call's progress, so that a tool may report in a tight loop."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from typing import Any

# So many reports go out as they come. After that, only the latest does, once an interval.
BURST = 100
INTERVAL_SECONDS = 0.1


class Progress:
    def __init__(self, send: Callable[[dict[str, Any]], Awaitable[None]]) -> None:
        self._send = send
        self._latest: dict[str, Any] = {"progress": -math.inf}
        self._sent = 0
        self._sent_at = 0.0
        self._later: asyncio.Task[None] | None = None

    async def report(self, report: dict[str, Any]) -> None:
        # The protocol has progress rise.
        if not self._latest["progress"] < report["progress"] < math.inf:
            return
        self._latest = report
        if self._later:
            return
        if self._sent < BURST or time.monotonic() - self._sent_at >= INTERVAL_SECONDS:
            await self._flush()
        else:
            self._later = asyncio.create_task(self._flush_later())

    async def _flush_later(self) -> None:
        await asyncio.sleep(INTERVAL_SECONDS)
        self._later = None
        await self._flush()

    async def _flush(self) -> None:
        self._sent += 1
        self._sent_at = time.monotonic()
        await self._send(self._latest)
