"""Serves on stdio. Unlike the SDK's own loop, it answers calls still running when stdin closes."""

import asyncio
import functools
import signal
from collections.abc import AsyncIterator, Callable
from typing import Any

import anyio
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from .base import Server
from .failures import can_send
from .lifespan import STOP_SECONDS, exit_within, manage_lifespan
from .pipes import Pipes

LONGEST_MESSAGE = 16 * 1024 * 1024
TOO_LONG = JSONRPCError.model_construct(
    jsonrpc="2.0", error=ErrorData(code=INVALID_REQUEST, message="The message is over 16 MB.")
)
UNSENDABLE = ErrorData(code=INTERNAL_ERROR, message="The server's log has the cause.")


def serve_stdio(server: Server, pipes: Pipes) -> None:
    manage_lifespan(server, start_services=False)
    anyio.run(relay, server, pipes)


async def relay(server: Server, pipes: Pipes) -> None:
    """Stands between the pipes and the server, which stops as soon as its input ends."""
    to_server, server_input = anyio.create_memory_object_stream[SessionMessage | Exception]()
    server_output, from_server = anyio.create_memory_object_stream[SessionMessage]()
    unanswered = Unanswered()
    # Ending the input, rather than cancelling the server, lets a lifespan run to its end.
    reading = anyio.CancelScope()
    on_signal(reading.cancel)

    class BoundedLines(anyio.AsyncFile[str]):
        async def __aiter__(self) -> AsyncIterator[str]:
            read = functools.partial(self.wrapped.readline, LONGEST_MESSAGE + 1)
            refused = False
            while line := await anyio.to_thread.run_sync(read, abandon_on_cancel=True):
                is_cut = len(line) > LONGEST_MESSAGE and not line.endswith("\n")
                if is_cut and not refused:
                    await server_output.send(SessionMessage(TOO_LONG))
                elif not refused:
                    yield line
                refused = is_cut

    class Replies(anyio.AsyncFile[str]):
        async def write(self, text: Any) -> int:
            send = functools.partial(print, text, end="", file=self.wrapped, flush=True)
            try:
                await anyio.to_thread.run_sync(send)
            except OSError:
                # The client has gone, which is a reason to stop and no failure.
                reading.cancel()
            return len(text)

        async def flush(self) -> None:
            """Done by `write`, which saves a second trip to a thread."""

    transport = stdio_server(BoundedLines(pipes.requests), Replies(pipes.replies))
    async with anyio.create_task_group() as tasks, transport as (incoming, outgoing):

        async def pass_requests() -> None:
            with to_server, reading:
                async for item in incoming:
                    if isinstance(item, SessionMessage):
                        unanswered.received(item.message)
                    await to_server.send(item)
                with anyio.move_on_after(server.call_limit_seconds + 1):
                    await unanswered.none_left()

        async def pass_replies() -> None:
            async with outgoing:
                async for item in from_server:
                    if can_send(item.message):
                        await outgoing.send(item)
                    elif isinstance(item.message, JSONRPCResponse | JSONRPCError):
                        failure = JSONRPCError(jsonrpc="2.0", id=item.message.id, error=UNSENDABLE)
                        await outgoing.send(SessionMessage(failure))
                    unanswered.sent(item.message)

        tasks.start_soon(pass_requests)
        tasks.start_soon(pass_replies)
        # MCPServer has no public way to serve a pair of streams.
        core = server._lowlevel_server
        await core.run(server_input, server_output, core.create_initialization_options())
        if reading.cancel_called:
            # The transport would wait for stdin to close.
            tasks.cancel_scope.cancel()


def on_signal(stop: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()

    def handle(*_: object) -> None:
        # Set here, since a tool that blocks the event loop would keep `stop` from running.
        exit_within(STOP_SECONDS)
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop)

    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            signal.signal(number, handle)


class Unanswered:
    """The ids of the requests that are owed a reply."""

    def __init__(self) -> None:
        self.ids: set[object] = set()
        self.changed = anyio.Event()

    def received(self, message: JSONRPCMessage) -> None:
        match message:
            # A subscription stays open for as long as the input does.
            case JSONRPCRequest() if message.method != "subscriptions/listen":
                self.ids.add(message.id)
            case JSONRPCNotification(
                method="notifications/cancelled", params={"requestId": int() | str() as request_id}
            ):
                self.ids.discard(request_id)

    def sent(self, message: JSONRPCMessage) -> None:
        if isinstance(message, JSONRPCResponse | JSONRPCError) and message is not TOO_LONG:
            self.ids.discard(message.id)
            self.changed.set()

    async def none_left(self) -> None:
        while self.ids:
            self.changed = anyio.Event()
            await self.changed.wait()
