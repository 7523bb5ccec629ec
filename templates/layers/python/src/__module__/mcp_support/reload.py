"""--dev: loads the project's modules afresh when one is saved, and tells the clients."""

import asyncio
import contextlib
import functools
import importlib
import logging
import os
import sys
from collections.abc import AsyncIterator
from types import ModuleType
from typing import Any

import anyio
from mcp.server.lowlevel import NotificationOptions
from mcp.server.subscriptions import PromptsListChanged, ResourcesListChanged, ToolsListChanged

from . import middleware, services
from .base import CHANGES, Server
from .discovery import load_server
from .host import Host
from .settings import PACKAGE, PROJECT_ROOT

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
# How long running calls keep the old code's services. New calls wait meanwhile.
DRAIN_SECONDS = 3
KEPT_MODULES = ("mcp_support", "__main__")


@contextlib.asynccontextmanager
async def reloading(host: Host) -> AsyncIterator[None]:
    # Python takes a cached module for current if its source has the same size and second.
    sys.dont_write_bytecode = True
    watcher = Watcher()
    task = asyncio.create_task(run_each_version(host, watcher))
    try:
        yield
    finally:
        watcher.is_stopped = True
        await task


async def run_each_version(host: Host, watcher: "Watcher") -> None:
    server: Server | None = host.server
    while server:
        host.server, server = server, None
        promise_notices(host.server)
        try:
            async with host.started():
                await announce(host)
                server = await watcher.next_server()
                await host.pause(DRAIN_SECONDS)
        except Exception:
            logger.exception("The lifespan failed")
        services.allow_restart()
        if not server:
            # Without its lifespan, the server can still list its tools until the next save.
            host.ready.set()
            server = await watcher.next_server()


class Watcher:
    def __init__(self) -> None:
        self.is_stopped = False
        self.seen = file_stamps()

    async def next_server(self) -> Server | None:
        """Waits for a change that loads. It gives nothing once the server is stopping."""
        while not self.is_stopped:
            await anyio.sleep(POLL_SECONDS)
            before, self.seen = self.seen, file_stamps()
            if self.seen != before and (server := load_again()):
                return server
        return None


def file_stamps() -> dict[str, tuple[int, int]]:
    stamps = {}
    # Unlike `rglob`, this passes over a folder that is deleted meanwhile.
    for folder, _, names in (*os.walk(PACKAGE), *os.walk(PROJECT_ROOT / "skill")):
        for file in (os.path.join(folder, it) for it in names if it.endswith((".py", ".md"))):
            with contextlib.suppress(OSError):
                status = os.stat(file)
                stamps[file] = (status.st_mtime_ns, status.st_size)
    return stamps


def load_again() -> Server | None:
    """Code that does not load leaves the last good code in place."""
    registries: tuple[list[Any], ...] = (services.defined, middleware.defined)
    modules, entries = forget_modules(), [list(registry) for registry in registries]
    for registry in registries:
        registry.clear()
    importlib.invalidate_caches()
    try:
        return load_server()
    except (Exception, SystemExit):
        logger.exception("The change was not loaded")
    forget_modules()
    sys.modules.update(modules)
    for registry, entry in zip(registries, entries, strict=True):
        registry[:] = entry
    return None


def forget_modules() -> dict[str, ModuleType]:
    package = vars(sys.modules[PACKAGE.name])
    forgotten = {}
    for name in list(sys.modules):
        match name.split("."):
            case [PACKAGE.name, child, *_] if child not in KEPT_MODULES:
                forgotten[name] = sys.modules.pop(name)
                # Or `from package import child` would find the old one.
                package.pop(child, None)
    return forgotten


def promise_notices(server: Server) -> None:
    """A handshake must say that the lists may change, or clients ignore the news."""
    core = server._lowlevel_server
    core.create_initialization_options = functools.partial(  # type: ignore[method-assign]
        core.create_initialization_options, NotificationOptions(True, True, True)
    )


async def announce(host: Host) -> None:
    for event in (ToolsListChanged(), ResourcesListChanged(), PromptsListChanged()):
        await CHANGES.publish(event)
    for connection in host.lasting:
        if connection.client_params:
            await connection.send_tool_list_changed()
            await connection.send_resource_list_changed()
            await connection.send_prompt_list_changed()
