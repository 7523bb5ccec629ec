import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from .mcp_support import Server


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[dict[str, float]]:
    yield {"started": time.time()}  # Tools read context.request_context.lifespan_context.


server = Server(lifespan=lifespan, website_url="https://example.com/shop")
