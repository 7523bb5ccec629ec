"""Starts and stops services around the SDK's own lifespan, and sets a limit on stopping."""

import asyncio
import functools
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import anyio

from . import services
from .base import Server
from .settings import is_verifying

STOP_SECONDS = 5.0


@asynccontextmanager
async def lifespan_of(server: Server, *, start_services: bool) -> AsyncIterator[Any]:
    # A lifespan may migrate a database that the version now installed still has to read.
    if is_verifying():
        yield {}
        return
    if start_services:
        services.keep_services_running()
    # Here, the project's lifespan and those of its extensions are already joined into one.
    core = server._lowlevel_server
    try:
        async with core.lifespan(core) as state:
            yield state
    finally:
        with anyio.move_on_after(STOP_SECONDS + 1, shield=True):
            await services.stop_services(STOP_SECONDS)


def on_signal(names: list[str], seconds: float, stop: Callable[[int], None]) -> None:
    """Calls `stop` in the event loop. The process then has that many seconds to end."""
    loop = asyncio.get_running_loop()

    def handle(number: int, _: object) -> None:
        # Set here, since a tool that blocks the event loop would keep `stop` from running.
        exit_within(seconds)
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop, number)

    for number in signal.Signals:
        if number.name in names:
            signal.signal(number, handle)


@functools.cache
def exit_within(seconds: float) -> None:
    """Ends the process if it is still there by then, whatever blocks its threads or its loop."""

    def give_up() -> None:
        names = ", ".join(run.name for run in services.runs)
        left = f" These services did not stop: {names}." if names else ""
        try:
            os.write(2, f"Gave up on stopping after {seconds:g} s.{left}\n".encode())
        finally:
            os._exit(1)

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()
