"""The response to one request: JSON, or a stream once there is something to say before it."""

import asyncio
import io
import time
from collections.abc import Mapping

from pydantic_core import to_json
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from ..limits import LIMITS
from .connections import Connection

EVENT = b"event: message\ndata: %b\n\n"
STREAM_HEADERS = {
    "content-type": "text/event-stream",
    "cache-control": "no-cache, no-transform",
    "x-accel-buffering": "no",
}


class Refusal(Exception):
    """Turns a request away before it reaches the protocol. The client sees the code and message."""

    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.headers = headers or {}


class Reply:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.connection: Connection = scope["state"]["connection"]
        self.began = time.monotonic()
        self.status: int | None = None
        self.headers: dict[str, str] = {}
        # For the log, which never gets a header, URL, argument or result.
        self.facts: dict[str, str] = {"address": (scope["client"] or [""])[0]}
        accepted = Headers(scope=scope).get("accept", "*/*")
        self.takes_streams = any(it in accepted for it in ("text/event-stream", "text/*", "*/*"))
        self._cycle = self.connection.cycle
        self._receive = receive
        self._send = send
        self._turn = asyncio.Lock()

    @property
    def is_behind(self) -> bool:
        return self.connection.flow.write_paused

    async def is_delivered(self) -> bool:
        """Waits for a client that is behind, and says whether it took the whole answer."""
        if self.is_behind:
            await self.connection.flow.drain()
        return not (self._cycle.disconnected or self.connection.lost_output)

    async def forward(self, event: Message) -> None:
        """An ASGI `send` that adds this reply's headers, whichever route answers."""
        if event["type"] == "http.response.start":
            self.status = event["status"]
            own = [(name.encode(), text.encode("latin-1")) for name, text in self.headers.items()]
            event = {**event, "headers": [*event.get("headers", ()), *own]}
        await self._send(event)

    async def send(self, data: bytes) -> None:
        if self.takes_streams:
            await self._stream(EVENT % data)

    async def beat(self) -> None:
        if self.takes_streams and not self.is_behind:
            await self._stream(b":\n\n")

    async def end(self, status: int, data: bytes = b"") -> None:
        if self.status is None:
            kind = {"content-type": "application/json"} if data else {}
            headers = {**kind, "content-length": str(len(data))}
            if len(data) <= LIMITS.small_body_bytes and not (
                self.is_behind or self.connection.is_receiving
            ):
                return await self._end_in_one_write(status, headers, data)
            await self._begin(status, headers)
            if self.connection.is_receiving:
                await self._write(data, more=True)
                # Closing now would lose the answer for a client that reads only after sending.
                while (await self._receive()).get("more_body"):
                    pass
                data = b""
            await self._write(data, more=False)
        else:
            await self._stream(data and EVENT % data, more=False)

    async def end_stream(self) -> None:
        """For requests that are owed nothing more, such as cancelled ones."""
        await self._stream(b"", more=False)

    async def refuse(self, refusal: Refusal) -> None:
        self.facts["refused"] = refusal.code
        self.headers.update(refusal.headers)
        body = {"error": refusal.code, "error_description": str(refusal)}
        await self.end(refusal.status, to_json(body))

    async def _end_in_one_write(self, status: int, headers: Mapping[str, str], data: bytes) -> None:
        """uvicorn sends the headers and the body apart, and each packet has its cost."""
        transport, gathered = self._cycle.transport, io.BytesIO()
        self._cycle.transport = gathered
        try:
            await self._begin(status, headers)
            await self._write(data, more=True)
        finally:
            self._cycle.transport = transport
        transport.write(gathered.getvalue())
        await self._write(b"", more=False)

    async def _stream(self, data: bytes, *, more: bool = True) -> None:
        async with self._turn:
            if self.status is None:
                await self._begin(200, STREAM_HEADERS)
            await self._write(data, more=more)

    async def _begin(self, status: int, headers: Mapping[str, str]) -> None:
        self.headers.update(headers)
        await self.forward({"type": "http.response.start", "status": status})

    async def _write(self, data: bytes, *, more: bool) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": more})
