"""Reads the command line and the settings, loads the project's modules, and serves them."""

import argparse
import atexit
import contextlib
import functools
import os
import sys
from collections.abc import Awaitable, Callable

import anyio

from .base import Server
from .discovery import load_server
from .host import Host
from .lifespan import STOP_SECONDS, exit_within
from .pipes import claim_pipes, outlive_log_reader
from .rate import RateLimit
from .reload import reloading
from .settings import PACKAGE, SettingError, load_environment, refuse_oauth_settings, state_secret
from .stdio import serve_stdio

# Serves until it is told to stop, and says whether every call was let finish.
Serve = Callable[[], Awaitable[bool]]


def run() -> None:
    parser = argparse.ArgumentParser(prog=PACKAGE.name, description="An MCP server.")
    parser.add_argument("--http", action="store_true", help="serve on HOST:PORT")
    parser.add_argument("--stdio", action="store_false", dest="http", help="the default")
    parser.add_argument("--dev", action="store_true", help="reload the code as you save it")
    options = parser.parse_args()
    outlive_log_reader()
    try:
        with contextlib.suppress(KeyboardInterrupt):
            load_environment()
            # Both secrets leave the environment before the project's code can start a program.
            state_secret()
            host, serve = prepare(over_http=options.http)
            sys.exit(anyio.run(live, host, serve, options.dev))
    except SettingError as error:
        sys.exit(str(error))


def prepare(*, over_http: bool) -> tuple[Host, Serve]:
    if over_http:
        from .http.serve import HttpServer

        host = Host(checked_server(), start_services=True)
        return host, HttpServer(host).serve_until_stopped
    # First, as the project's modules may print while they load.
    pipes = claim_pipes()
    host = Host(checked_server(), start_services=False)
    return host, functools.partial(serve_stdio, host, pipes, RateLimit(default=0))


def checked_server() -> Server:
    server = load_server()
    # With a token verifier, they are the project's own to read.
    if not server.settings.auth:
        refuse_oauth_settings()
    return server


async def live(host: Host, serve: Serve, reload: bool) -> int:
    async with reloading(host) if reload else host.started():
        try:
            status = 0 if await serve() else 1
        finally:
            exit_within(STOP_SECONDS)
    if host.running:
        # Python would wait for these calls, which ignore being cancelled. All else has stopped.
        atexit._run_exitfuncs()
        os._exit(status)
    return status
