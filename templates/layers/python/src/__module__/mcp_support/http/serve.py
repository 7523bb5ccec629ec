"""Listens, and on SIGTERM or Ctrl-C lets running calls finish."""

import asyncio
import contextlib
import errno
import os
import signal
import socket
from collections.abc import Iterator

import anyio
import uvicorn

from ..host import Host
from ..lifespan import STOP_SECONDS, on_signal
from ..limits import LIMITS
from ..pipes import LineWriter
from ..settings import SettingError, number_setting, setting
from .connections import Connection, allow_open_files
from .router import MCP_PATH, Router, log_line


class HttpServer(uvicorn.Server):
    def __init__(self, host: Host) -> None:
        self.host = host
        self.router = Router(host)
        self.drain_seconds = number_setting("MCP_SHUTDOWN_TIMEOUT_MS", 25_000, range(2**31)) / 1000
        self.drained = True
        allow_open_files()
        config = uvicorn.Config(
            self.router,
            http=Connection,
            ws="none",
            lifespan="off",
            proxy_headers=False,
            # Its access log would record query strings, where a careless client may put its key.
            access_log=False,
            # Its warnings are of malformed requests, which anyone can send without end.
            log_level="error",
            timeout_keep_alive=LIMITS.idle_ms // 1000,
        )
        super().__init__(config)
        self.listener, self.url = listen()

    async def serve_until_stopped(self) -> bool:
        log = self.router.log = LineWriter(2, delay=0.05)
        on_signal(["SIGINT", "SIGTERM", "SIGBREAK"], self.drain_seconds + STOP_SECONDS, self.stop)
        log.write(log_line("info", "listening", url=self.url))
        if advice := self.router.endpoint.access.advice_for_key():
            log.write(log_line("warn", "key_lacks_scopes", advice=advice))
        await self.serve([self.listener])
        log.write(log_line("info", "stopped"))
        with anyio.move_on_after(1):
            await log.caught_up()
        return self.drained

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own handler would end the process by the signal, before its services stop."""
        yield

    def stop(self, number: int) -> None:
        # A second Ctrl-C means now.
        if self.should_exit and number == signal.SIGINT:
            os._exit(130)
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        draining = asyncio.create_task(super().shutdown(sockets))
        # It has stopped listening once it has had a turn.
        await asyncio.sleep(0)
        self.host.wind_down()
        await asyncio.wait([draining], timeout=self.drain_seconds)
        if self.server_state.connections:
            self.drained = False
            after_ms = round(self.drain_seconds * 1000)
            self.router.log.write(log_line("warn", "calls_abandoned", afterMs=after_ms))
            with anyio.move_on_after(1):
                await self.router.log.caught_up()
            for connection in list(self.server_state.connections):
                connection.transport.abort()
        await self.host.abort()
        draining.cancel()


def listen() -> tuple[socket.socket, str]:
    host = setting("HOST") or "127.0.0.1"
    port = number_setting("PORT", 3202, range(65536))
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SettingError(
            f"Port {port} is in use. Stop the program that has it, or set PORT to another."
            if error.errno == errno.EADDRINUSE
            else f"Cannot listen on {shown}:{port} ({error.strerror}). Check HOST and PORT."
        ) from error
    # Headers and body are written apart, and the second would wait for the first to be confirmed.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{shown}:{listener.getsockname()[1]}{MCP_PATH}"
