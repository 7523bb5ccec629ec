"""Starts and stops services around the SDK's own lifespan, and sets a limit on stopping."""

import functools
import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio

from . import services
from .base import Server
from .settings import is_verifying

STOP_SECONDS = 5.0


def manage_lifespan(server: Server, *, start_services: bool) -> None:
    # Here, the project's lifespan and those of its extensions are already joined into one.
    core = server._lowlevel_server
    own = core.lifespan

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[Any]:
        # A lifespan may migrate a database that the version now installed still has to read.
        if is_verifying():
            yield {}
            return
        if start_services:
            services.keep_services_running()
        try:
            async with own(core) as state:
                try:
                    yield state
                finally:
                    exit_within(STOP_SECONDS)
        finally:
            # Again, for a lifespan that failed to start after it had used a service.
            exit_within(STOP_SECONDS)
            with anyio.CancelScope(shield=True):
                await services.stop_services(STOP_SECONDS)

    core.lifespan = lifespan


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
