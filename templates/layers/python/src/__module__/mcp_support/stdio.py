"""Serves on stdio, deciding the era for each message and reading no faster than the client does."""

import asyncio
import functools
import os
from collections.abc import AsyncIterator, Awaitable
from typing import Any

import anyio
from mcp import MCPError
from mcp.server.connection import Connection, NotifyOnlyOutbound
from mcp.types import INVALID_REQUEST
from mcp_types.version import LATEST_HANDSHAKE_VERSION

from .calls import KINDS
from .exchange import Channel, Exchange, Pending, modern_connection, take_answer
from .failures import CodedError
from .host import Host
from .lifespan import STOP_SECONDS, on_signal
from .limits import KILOBYTE, LIMITS, MEGABYTE
from .messages import (
    EDGE_BYTES,
    Message,
    check_batch,
    check_message,
    encode_reply,
    error_reply,
    failure_reply,
    id_at_edges,
    id_of,
    is_cancellation,
    is_modern,
    is_request,
    parse,
)
from .pipes import LineWriter, Pipes
from .rate import RateLimit

POLL_SECONDS = 0.05

Outcome = Pending | Message | None


async def serve_stdio(host: Host, pipes: Pipes, rate: RateLimit) -> bool:
    with anyio.CancelScope() as serving:
        signals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"]
        on_signal(signals, STOP_SECONDS, lambda _: serving.cancel())
        # A client that has gone is a reason to stop, and no failure.
        writer = LineWriter(pipes.replies, on_closed=serving.cancel)
        await Conversation(host, writer, rate).hold(pipes.requests)
    await host.abort()
    return True


async def read_lines(descriptor: int) -> AsyncIterator[tuple[bytes, int]]:
    """Each line with its length. Of one that is too long, only the two ends are kept."""
    read = functools.partial(os.read, descriptor, 64 * KILOBYTE)
    # Its own, so that tools cannot use up the threads that it needs.
    limiter = anyio.CapacityLimiter(1)
    line, length = bytearray(), 0
    while chunk := await anyio.to_thread.run_sync(read, abandon_on_cancel=True, limiter=limiter):
        for index, part in enumerate(chunk.split(b"\n")):
            if index:
                yield bytes(line), length
                line, length = bytearray(), 0
            line += part
            length += len(part)
            if length > LIMITS.line_bytes:
                del line[EDGE_BYTES:-EDGE_BYTES]
    yield bytes(line), length


class Conversation:
    def __init__(self, host: Host, writer: LineWriter, rate: RateLimit) -> None:
        self.host = host
        self.writer = writer
        self.rate = rate
        self.channel = Channel(writer, None, can_ask=True)
        self.handshake = Connection.from_envelope(
            LATEST_HANDSHAKE_VERSION, None, None, outbound=self.channel
        )
        host.lasting.add(self.handshake)
        # The lines being served, with their lengths.
        self.open: dict[asyncio.Future[Any], int] = {}
        self.held_bytes = 0

    async def hold(self, descriptor: int) -> None:
        async for line, length in read_lines(descriptor):
            await self.host.take_turn()
            await self.writer.caught_up(LIMITS.unsent_bytes // 4)
            if line.strip():
                await self.receive(line, length)
        # Calls that are running when the input ends are still answered.
        self.channel.can_send_request = False
        while self.open:
            await asyncio.wait(self.open, timeout=POLL_SECONDS)
            self.host.wind_down()
        await self.writer.caught_up()

    async def receive(self, line: bytes, length: int) -> None:
        try:
            if length > LIMITS.line_bytes:
                limit = LIMITS.line_bytes // MEGABYTE
                raise MCPError(INVALID_REQUEST, f"A message can be at most {limit} MB.")
            value = parse(line)
            if isinstance(value, list):
                check_batch(value, self.handshake.protocol_version)
        except MCPError as error:
            return self.reply(error_reply(id_at_edges(line), error.error))

        if isinstance(value, list):
            return self.track(replies_to([self.begin(part, length) for part in value]), length)
        outcome = self.begin(value, length)
        if not isinstance(outcome, asyncio.Future):
            return self.reply(outcome)
        self.track(outcome, length)
        # It sets the revision of what follows.
        if value["method"] == "initialize":
            await asyncio.wait([outcome])

    def begin(self, value: object, length: int) -> Outcome:
        try:
            message = check_message(value)
            if "method" not in message:
                take_answer(None, message)
            elif is_cancellation(message):
                self.host.cancel(None, message)
            elif refusal := self.refusal_of(message, length):
                return failure_reply(message, refusal) if is_request(message) else None
            else:
                exchange = Exchange(message, self.writer, None, can_ask=True)
                return self.host.start(exchange, self.connection_for(message))
        except MCPError as error:
            return error_reply(id_of(value), error.error)
        return None

    def connection_for(self, message: Message) -> Connection:
        if is_request(message) and is_modern(message):
            return modern_connection(message, NotifyOnlyOutbound(self.channel))
        return self.handshake

    def refusal_of(self, message: Message, length: int) -> CodedError | None:
        fits = length <= LIMITS.small_body_bytes or self.held_bytes + length <= LIMITS.held_bytes
        if not (fits and self.host.has_room([message])):
            return CodedError("UNAVAILABLE", "The server is too busy. Try again.", retryable=True)
        # A client that is refused its handshake or its lists gives the server up.
        if message["method"] in KINDS and (seconds := self.rate.spend("", 1)):
            advice, details = self.rate.explain(1, seconds), {"retryAfter": seconds}
            return CodedError("RATE_LIMITED", advice, retryable=True, details=details)
        return None

    def track(self, work: Awaitable[Any], length: int) -> None:
        task = asyncio.ensure_future(work)
        self.open[task] = length
        self.held_bytes += length
        task.add_done_callback(self.finish)

    def finish(self, task: asyncio.Future[Any]) -> None:
        self.held_bytes -= self.open.pop(task)
        if not task.cancelled():
            self.reply(task.result())

    def reply(self, reply: Message | list[Message] | None) -> None:
        if reply:
            self.writer.write(encode_reply(reply))


async def replies_to(batch: list[Outcome]) -> list[Message]:
    replies = [await it if isinstance(it, asyncio.Future) else it for it in batch]
    return [reply for reply in replies if reply]
