"""Hands messages to the SDK for both transports, and keeps count of the work that is running."""

import asyncio
import logging
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from typing import Any

from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner, modern_error_data, serve_one
from mcp.server.subscriptions import ListenHandler

from .base import Server
from .calls import KINDS
from .exchange import Exchange, Pending, drop_questions
from .failures import internal_error
from .lifespan import lifespan_of
from .limits import LIMITS
from .messages import Message, error_reply, failure_reply

logger = logging.getLogger(__name__)

LISTEN = "subscriptions/listen"
# Tools and middleware have their own limits, which end a little sooner.
GRACE_SECONDS = 2
# The size of a result is known only once it is made. So calls start a few at a time, and the next
# few when those end or prove slow: by then it shows whether the client is keeping up.
CALLS_AT_ONCE = 16
SLOW_SECONDS = 0.025


class Host:
    def __init__(self, server: Server, *, start_services: bool) -> None:
        self.server = server
        self.start_services = start_services
        self.state: Any = {}
        self.ready = asyncio.Event()
        self.running: dict[Exchange, asyncio.Task[None]] = {}
        self.listening: dict[Exchange, object] = {}
        # The connections that outlive a request, which is that of a handshake on stdio.
        self.lasting: set[Connection] = set()
        self._fresh: set[Pending] = set()
        self._turn: asyncio.Task[None] | None = None
        self._queued = 0

    @asynccontextmanager
    async def started(self) -> AsyncIterator[None]:
        async with lifespan_of(self.server, start_services=self.start_services) as self.state:
            self.ready.set()
            yield

    def has_room(self, messages: list[Message]) -> bool:
        streams = sum(message["method"] == LISTEN for message in messages)
        return (
            len(self.running) + self._queued + len(messages) <= LIMITS.requests
            and len(self.listening) + streams <= LIMITS.subscriptions
        )

    async def take_turn(self, messages: int = 0) -> None:
        """Waits until more calls may start, and keeps a place for that many meanwhile."""
        self._queued += messages
        try:
            while len(self._fresh) >= CALLS_AT_ONCE:
                self._turn = self._turn or asyncio.create_task(self._end_turn())
                await asyncio.shield(self._turn)
        finally:
            self._queued -= messages

    async def _end_turn(self) -> None:
        if self._fresh:
            await asyncio.wait(self._fresh, timeout=SLOW_SECONDS)
        self._fresh, self._turn = set(), None

    def start(self, exchange: Exchange, connection: Connection) -> Pending:
        """Serves a message. Its work counts until it ends, even if the reply went long before."""
        if exchange.method == LISTEN:
            entry = self.server._lowlevel_server.get_request_handler(LISTEN)
            self.listening[exchange] = entry and entry.handler
        reply = exchange.expect_reply()
        self.running[exchange] = asyncio.create_task(self._serve(exchange, connection, reply))
        self._fresh.add(reply)
        return reply

    def cancel(self, client: Hashable, notice: Message) -> None:
        request_id = (notice.get("params") or {}).get("requestId")
        for exchange in self.running if request_id is not None else ():
            if (exchange.client, exchange.request_id) == (client, request_id):
                exchange.cancel()

    async def abort(self) -> None:
        """Cancels all that runs, and gives it a moment to react before its services stop."""
        for exchange in self.running:
            exchange.cancel()
        await self.pause(1)

    async def pause(self, seconds: float) -> None:
        """Holds new messages back, and waits that long at most for the calls that are running."""
        self.ready.clear()
        if calls := [task for it, task in self.running.items() if it not in self.listening]:
            await asyncio.wait(calls, timeout=seconds)

    def wind_down(self) -> None:
        """No more messages will come, so this ends what would wait for one. Calls run on."""
        for exchange in self.running:
            exchange.can_send_request = False
        drop_questions()
        for handler in self.listening.values():
            if isinstance(handler, ListenHandler):
                handler.close()

    async def _serve(self, exchange: Exchange, connection: Connection, reply: Pending) -> None:
        seconds = self.server.call_limit_seconds + GRACE_SECONDS
        timer = asyncio.get_running_loop().call_later(seconds, self._give_up, exchange)
        try:
            with exchange.scope:
                await self.ready.wait()
                result = await self._dispatch(exchange, connection)
                exchange.finish({"jsonrpc": "2.0", "id": exchange.request_id, "result": result})
        except Exception as error:
            exchange.finish(error_reply(exchange.request_id, modern_error_data(error)))
        # Neither a library that exits nor a task that a tool cancelled may leave a call unanswered.
        except (SystemExit, asyncio.CancelledError):
            if exchange.is_open:
                logger.exception("The call of %r failed", exchange.method)
                exchange.finish(failure_reply(exchange.message, internal_error(exchange.method)))
        finally:
            timer.cancel()
            self._fresh.discard(reply)
            del self.running[exchange]
            self.listening.pop(exchange, None)

    def _give_up(self, exchange: Exchange) -> None:
        """For code that has no limit of its own, or that ignores being cancelled."""
        if exchange.method != LISTEN:
            name = str((exchange.params or {}).get("name", exchange.method))
            failure = self.server.timeout_of(KINDS.get(exchange.method, "tool"), name)
            exchange.finish(failure_reply(exchange.message, failure))
            exchange.cancel()

    async def _dispatch(self, exchange: Exchange, connection: Connection) -> object:
        # MCPServer has no public way to serve one message.
        core, method, params = self.server._lowlevel_server, exchange.method, exchange.params
        runner = ServerRunner(core, connection, self.state)
        if exchange.request_id is None:
            await runner.on_notify(exchange, method, params)
            return None
        if connection in self.lasting:
            return await runner.on_request(exchange, method, params)
        return await serve_one(
            core, exchange, method, params, connection=connection, lifespan_state=self.state
        )
