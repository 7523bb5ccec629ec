"""The way back to a client: notifications, progress and questions, on either transport."""

import asyncio
import secrets
from collections.abc import Hashable, Mapping
from typing import Any, Protocol

import anyio
from mcp import MCPError
from mcp.server.connection import Connection
from mcp.shared.dispatcher import CallOptions, Outbound
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.inbound import InboundLadderRejection, classify_inbound_request
from mcp.shared.jsonrpc_dispatcher import progress_token_from_params
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp.types import INVALID_REQUEST
from pydantic_core import to_json
from starlette.requests import Request

from .messages import Message, id_of, is_modern
from .progress import Progress

Params = Mapping[str, Any] | None
Pending = asyncio.Future[Message | None]


class Outlet(Protocol):
    """Where messages for the client go."""

    @property
    def is_behind(self) -> bool:
        """The client has much left to read."""

    async def send(self, data: bytes) -> None:
        """Sends one message, once the client is no longer behind."""


# The server's own requests that await an answer, by client and id.
questions: dict[tuple[Hashable, object], asyncio.Future[Message]] = {}


def take_answer(client: Hashable, answer: Message) -> bool:
    """Hands an answer to the call that asked, and says whether one did."""
    question = questions.pop((client, id_of(answer)), None)
    if question and not question.done():
        question.set_result(answer)
    return question is not None


def drop_questions() -> None:
    for question in questions.values():
        if not question.done():
            question.set_exception(NoBackChannelError("a question"))


class Channel:
    """The SDK's `Outbound`. `client` tells this client's answers from those of others."""

    def __init__(self, outlet: Outlet, client: Hashable, *, can_ask: bool) -> None:
        self.outlet = outlet
        self.client = client
        self.can_send_request = can_ask
        self.is_open = True

    async def notify(self, method: str, params: Params, opts: CallOptions | None = None) -> None:
        await self._send({"method": method}, params)

    async def send_raw_request(
        self, method: str, params: Params, opts: CallOptions | None = None
    ) -> dict[str, Any]:
        if not (self.can_send_request and self.is_open):
            raise NoBackChannelError(method)
        # Random, as a replica may get the answer to another's question.
        request_id = secrets.token_hex(16)
        key = (self.client, request_id)
        question = questions[key] = asyncio.get_running_loop().create_future()
        try:
            with anyio.fail_after((opts or {}).get("timeout")):
                await self._send({"id": request_id, "method": method}, params)
                answer = await question
        finally:
            questions.pop(key, None)
        match answer:
            case {"result": dict(result)}:
                return result
            case {"error": {"code": int(code), "message": str(message)}}:
                raise MCPError(code, message)
        raise MCPError(INVALID_REQUEST, f"The client's answer to {method} is malformed.")

    async def _send(self, message: Message, params: Params) -> None:
        if self.is_open:
            extra = {} if params is None else {"params": dict(params)}
            await self.outlet.send(
                to_json({"jsonrpc": "2.0", **message, **extra}, inf_nan_mode="null")
            )


class Exchange(Channel):
    """One message being served. It is the SDK's `DispatchContext`."""

    def __init__(
        self,
        message: Message,
        outlet: Outlet,
        client: Hashable,
        *,
        can_ask: bool,
        request: Request | None = None,
    ) -> None:
        super().__init__(outlet, client, can_ask=can_ask and not is_modern(message))
        self.message = message
        self.method: str = message["method"]
        self.params: Params = message.get("params")
        self.request_id = id_of(message)
        self.progress_token = progress_token_from_params(self.params)
        self.message_metadata = ServerMessageMetadata(request_context=request)
        self.transport = TransportContext(
            kind="streamable-http" if request else "stdio",
            can_send_request=self.can_send_request,
            headers=request.headers if request else None,
        )
        self.cancel_requested = anyio.Event()
        self._reply: Pending | None = None
        self.scope = anyio.CancelScope()
        self._progress: Progress | None = None

    def expect_reply(self) -> Pending:
        self._reply = asyncio.get_running_loop().create_future()
        return self._reply

    def finish(self, reply: Message | None) -> None:
        """Only the first counts, and nothing is sent after it. A notification is owed none."""
        self.is_open = False
        # Let go of, as cancelled timers can keep an exchange alive long after its call.
        pending, self._reply = self._reply, None
        if pending and not pending.done():
            pending.set_result(None if self.request_id is None else reply)

    def cancel(self) -> None:
        self.finish(None)
        self.cancel_requested.set()
        self.scope.cancel()

    async def progress(
        self, progress: float, total: float | None = None, message: str | None = None
    ) -> None:
        if self.progress_token is not None:
            self._progress = self._progress or Progress(self._send_progress)
            await self._progress.report({"progress": progress, "total": total, "message": message})
        # A loop that only reports must still let other calls run, and be cancelled.
        await anyio.lowlevel.checkpoint()

    async def _send_progress(self, report: dict[str, Any]) -> None:
        # A client that is behind is better off with the result alone.
        if not self.outlet.is_behind:
            given = {name: value for name, value in report.items() if value is not None}
            token = {"progressToken": self.progress_token}
            await self.notify("notifications/progress", token | given)


def modern_connection(message: Message, outbound: Outbound, **checks: Any) -> Connection:
    """What a 2026-07-28 request says of its client, if the SDK finds the request in order."""
    route = classify_inbound_request(message, **checks)
    if isinstance(route, InboundLadderRejection):
        raise MCPError(route.code, route.message, route.data)
    return Connection.from_envelope(
        route.protocol_version, route.client_info, route.client_capabilities, outbound=outbound
    )
