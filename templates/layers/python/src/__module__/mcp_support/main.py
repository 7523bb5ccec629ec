"""Reads the command line and the settings, loads the project's modules, and serves them."""

import argparse
import contextlib
import os
import sys

from .discovery import load_server
from .pipes import claim_pipes
from .settings import PACKAGE, SettingError, load_environment
from .stdio import serve_stdio


def run() -> None:
    parser = argparse.ArgumentParser(prog=PACKAGE.name, description="An MCP server, on stdio.")
    parser.add_argument("--http", action="store_true", help="serve on HOST:PORT instead")
    over_http = parser.parse_args().http
    try:
        with contextlib.suppress(KeyboardInterrupt):
            load_environment()
            # Taken out, so that the programs that tools start do not inherit it.
            key = os.environ.pop("MCP_API_KEY", None)
            if over_http:
                from .http import serve_http

                serve_http(load_server(), key)
            else:
                # First, as the project's modules may print while they load.
                pipes = claim_pipes()
                serve_stdio(load_server(), pipes)
    except SettingError as error:
        sys.exit(str(error))
