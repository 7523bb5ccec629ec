"""The pytest plugin behind tests/conftest.py: a real client, and a data folder for the tests."""

import os
import sys
import tempfile
from collections.abc import AsyncIterator

import pytest
from mcp import Client, StdioServerParameters

from .settings import PACKAGE, load_environment


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--update-contract", action="store_true", help="rewrite tests/contract")


def pytest_configure(config: pytest.Config) -> None:
    """Runs before the tests are imported, so it also holds for the modules that they import."""
    data = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    config.add_cleanup(data.cleanup)
    os.environ["MCP_DATA_DIR"] = data.name
    load_environment()


@pytest.fixture(scope="session")
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(scope="session")
def server_command() -> list[str]:
    return [sys.executable, "-m", PACKAGE.name]


@pytest.fixture(scope="session")
async def client(server_command: list[str]) -> AsyncIterator[Client]:
    """A real client, talking to the server as an agent would: in a process of its own."""
    program, *args = server_command
    server = StdioServerParameters(command=program, args=args, env=dict(os.environ))
    async with Client(server) as connected:
        yield connected
