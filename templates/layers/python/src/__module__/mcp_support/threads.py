"""Runs plain `def` functions in threads, so that one that never returns stops no other."""

import asyncio
import functools
import inspect
import math
import threading
from collections.abc import Callable
from typing import Any

import anyio

from .failures import CodedError
from .limits import LIMITS
from .pipes import call_from_thread

# anyio's own limiter forgets a thread once its call stops waiting, so the counting is done here.
NO_LIMITER = anyio.CapacityLimiter(math.inf)


@functools.cache
def all_threads() -> asyncio.Semaphore:
    return asyncio.Semaphore(LIMITS.threads)


class Lane:
    """The threads of one function. Each counts until it returns, even if nobody waits for it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.threads = asyncio.Semaphore(LIMITS.function_threads)
        self.abandoned = 0

    async def run(self, work: Callable[[], object]) -> object:
        await self._acquire()
        loop = asyncio.get_running_loop()
        # Whichever of the call and its thread comes second to one of these cannot take it.
        start, finish = threading.Lock(), threading.Lock()

        def in_thread() -> object:
            if not start.acquire(blocking=False):
                return None
            try:
                return work()
            finally:
                if not finish.acquire(blocking=False):
                    call_from_thread(loop, self._release_abandoned)

        try:
            return await anyio.to_thread.run_sync(
                in_thread, abandon_on_cancel=True, limiter=NO_LIMITER
            )
        finally:
            if not start.acquire(blocking=False) and finish.acquire(blocking=False):
                self.abandoned += 1
            else:
                self._release()

    async def _acquire(self) -> None:
        if self.abandoned >= LIMITS.function_threads:
            raise CodedError(
                "UNAVAILABLE",
                f"{self.name} is stuck in {self.abandoned} earlier calls, so it did not run. "
                "Try later, or have the user restart the server.",
                retryable=True,
            )
        await self.threads.acquire()
        try:
            await all_threads().acquire()
        except asyncio.CancelledError:
            self.threads.release()
            raise

    def _release(self) -> None:
        all_threads().release()
        self.threads.release()

    def _release_abandoned(self) -> None:
        self.abandoned -= 1
        self._release()


def interruptible(function: Callable[..., Any]) -> Callable[..., Any]:
    """A thread cannot be stopped, so a call that is cancelled or late stops waiting for it."""
    if any(map(inspect.iscoroutinefunction, (function, type(function).__call__))):
        return function
    lane = Lane(getattr(function, "__name__", "A function"))

    @functools.wraps(function)
    async def in_thread(*args: object, **keywords: object) -> object:
        return await lane.run(functools.partial(function, *args, **keywords))

    return in_thread
