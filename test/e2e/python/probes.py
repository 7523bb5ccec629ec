"""Tools that report what the plumbing did. The tests copy this file into a generated project."""

import os
import sys
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

import anyio
from mcp.server.mcpserver import Context
from mcp.types import Completion, Icon

from shop_mcp.mcp_support import (
    Call,
    Next,
    Result,
    asset_path,
    current_call,
    data_path,
    define_middleware,
    define_service,
)
from shop_mcp.server import server


def say(text: str) -> None:
    print(f"event: {text}", file=sys.stderr, flush=True)


@define_service
async def pool() -> AsyncIterator[str]:
    if os.path.exists(os.environ.get("PROBE_DOWN", "")):
        raise ConnectionError("password=hunter2")
    await anyio.sleep(0.05)
    # A task group must be left by the task that entered it.
    async with anyio.create_task_group():
        say("pool started")
        yield "pool"
        await anyio.sleep(0.05)
    say("pool stopped")


@define_service
def cache() -> Iterator[str]:
    value = f"cache on {pool.get_sync()}"
    say("cache started")
    yield value
    time.sleep(float(os.environ.get("PROBE_STOP_SECONDS", "0")))
    say("cache stopped")


@server.tool()
@server.resource("probe://cache")
@server.prompt()
def probe_cache() -> str:
    return cache.get_sync()


@server.tool(meta={"example/flag": 1}, icons=[Icon(src="https://example.com/icon.png")])
@server.resource("probe://call", mime_type="application/json")
@server.prompt()
def probe_call() -> dict[str, Any]:
    call = current_call()
    seen = [call.kind, call.caller and call.caller.subject, call.meta.get("traceparent")]
    seen += [call.headers.get("x-trace"), call.headers.get("authorization")]
    return {"role": "user", "content": {"type": "text", "text": " ".join(map(str, seen))}}


@server.tool()
def probe_place(asset: str = "migrations/001.sql", data: str = "") -> dict[str, Any]:
    names = ("GREETING", "RETRIES", "MCP_API_KEY")
    settings = {name: os.environ.get(name) for name in names}
    return {"asset": str(asset_path(asset)), "data": str(data_path(data)), **settings}


@server.tool()
async def probe_wait(context: Context, block: bool = False) -> dict[str, Any]:
    await cache.get()
    say("waiting")
    await anyio.sleep(0.3)
    if block:
        say("blocking")
        time.sleep(3600)
    return dict(context.request_context.lifespan_context)


@server.completion()
async def complete(*_: object) -> Completion:
    return Completion(values=["completed"])


@define_middleware
async def misbehave(call: Call, call_next: Next) -> Result:
    match call.meta.get("example/middleware"):
        case "crash":
            raise RuntimeError("password=hunter2")
        case "hang":
            await anyio.sleep(3600)
        case "forget":
            return None
    return await call_next(call)
