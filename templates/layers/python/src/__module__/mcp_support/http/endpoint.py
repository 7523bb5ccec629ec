"""POST /mcp, behind the guards: checks a body, admits its work and answers it."""

import asyncio
from collections.abc import Hashable
from typing import Any

from mcp import MCPError
from mcp.server.connection import Connection, NotifyOnlyOutbound
from mcp.shared import inbound
from mcp.types import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    INVALID_REQUEST,
    PARSE_ERROR,
    UNSUPPORTED_PROTOCOL_VERSION,
)
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from ..exchange import Exchange, modern_connection, take_answer
from ..host import Host
from ..limits import LIMITS
from ..messages import (
    BATCH_VERSION,
    Message,
    check_batch,
    check_message,
    encode_reply,
    error_reply,
    id_of,
    is_cancellation,
    is_modern,
    is_request,
    parse,
)
from ..rate import RateLimit
from .access import Access
from .body import Body, overloaded
from .connections import is_backed_up
from .reply import Refusal, Reply
from .sessions import SESSION_HEADER, handshake_connection, new_session

# Clients choose the names that are logged, and must not fill the disk with them.
LONGEST_NAME = 128
UNKNOWN_QUESTION = (
    "No call here waits for this answer. It has ended, or runs on another replica: "
    "have the proxy route by Mcp-Session-Id."
)


class Endpoint:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.access = Access(host.server)
        self.rate = RateLimit(default=100)

    async def __call__(self, scope: Scope, receive: Receive, _: Send) -> None:
        request, reply = Request(scope, receive), scope["state"]["reply"]
        try:
            if request.method != "POST":
                raise Refusal(405, "method_not_allowed", "Send a POST.", {"allow": "POST"})
            with Body() as body:
                await Post(self, request, reply).answer(body)
        except Refusal as refusal:
            await reply.refuse(refusal)


class Post:
    def __init__(self, endpoint: Endpoint, request: Request, reply: Reply) -> None:
        self.endpoint = endpoint
        self.host = endpoint.host
        self.request = request
        self.reply = reply
        self.version = request.headers.get(inbound.MCP_PROTOCOL_VERSION_HEADER, BATCH_VERSION)
        self.session = request.headers.get(SESSION_HEADER)
        if subject := endpoint.access.identify():
            reply.facts["subject"] = subject
        self.caller = subject or reply.facts["address"]
        # Request ids repeat between clients, so without a session no other POST may name them.
        self.client: Hashable = (subject, self.session) if self.session else object()

    async def answer(self, body: Body) -> None:
        value: Any = None
        try:
            value = parse(await body.read(self.request))
            if is_batch := isinstance(value, list):
                check_batch(value, self.version)
            messages = [check_message(it) for it in (value if is_batch else [value])]
            self.note(messages[0])
            work = [it for it in messages if "method" in it and not is_cancellation(it)]
            await self.admit(work)
            prepared = [self.prepare(message) for message in work]
        except MCPError as error:
            status = inbound.ERROR_CODE_HTTP_STATUS[error.error.code]
            return await self.reply.end(
                status, encode_reply(error_reply(id_of(value), error.error))
            )

        for message in messages:
            if is_cancellation(message):
                self.host.cancel(self.client, message)
            # The rest of a batch still stands.
            elif not ("method" in message or take_answer(self.client, message) or is_batch):
                raise Refusal(400, "unknown_question", UNKNOWN_QUESTION)
        replies = await self.run(prepared)
        if is_batch and self.reply.status:
            # A stream has begun, on which each reply is an event.
            while replies:
                await self.reply.send(encode_reply(replies.pop(0)))
        if not replies:
            had_requests = any(map(is_request, messages))
            await (self.reply.end_stream() if had_requests else self.reply.end(202))
        elif is_batch:
            await self.reply.end(200, encode_reply(replies))
        else:
            if value["method"] == "initialize" and "result" in replies[0]:
                self.reply.headers[SESSION_HEADER] = new_session(value["params"])
            # Popped, so that a slow reader keeps only the bytes alive.
            await self.reply.end(status_of(value, replies[0]), encode_reply(replies.pop()))

    def note(self, message: Message) -> None:
        match message:
            case {"method": "tools/call", "params": {"name": str(name)}}:
                self.reply.facts.update(method="tools/call", tool=name[:LONGEST_NAME])
            case {"method": method}:
                self.reply.facts["method"] = method[:LONGEST_NAME]

    async def admit(self, work: list[Message]) -> None:
        """Answers and cancellations are no work: they end it, so they pass whatever the load."""
        if not work:
            return
        rate, calls = self.endpoint.rate, sum(map(is_request, work))
        if seconds := rate.spend(self.caller, calls):
            advice = rate.explain(calls, seconds)
            raise Refusal(429, "rate_limited", advice, {"retry-after": str(seconds)})
        self.endpoint.access.authorize(self.host.server, work)
        if not self.host.has_room(work):
            raise overloaded("has too many open requests")
        await self.host.take_turn(len(work))
        if is_backed_up():
            raise overloaded("has too many answers waiting to be read")

    def prepare(self, message: Message) -> tuple[Exchange, Connection]:
        can_ask = self.session is not None and self.reply.takes_streams
        exchange = Exchange(message, self.reply, self.client, can_ask=can_ask, request=self.request)
        is_old = self.version in HANDSHAKE_PROTOCOL_VERSIONS
        if is_request(message) and (is_modern(message) or not is_old):
            return exchange, self.modern_connection(message, exchange)
        if not is_old and self.version not in MODERN_PROTOCOL_VERSIONS:
            data = {"supported": list(MODERN_PROTOCOL_VERSIONS), "requested": self.version}
            raise MCPError(UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version", data)
        return exchange, handshake_connection(self.session, self.version, exchange)

    def modern_connection(self, message: Message, exchange: Exchange) -> Connection:
        """Its headers must mirror its body, since gateways route and authorize by them."""
        headers, server = self.request.headers, self.host.server
        if repeated := inbound.find_duplicated_routing_header(headers.items()):
            raise MCPError(HEADER_MISMATCH, f"The {repeated} header appears more than once.")
        declared = server._lowlevel_server.get_method(message["method"])
        checks = {"headers": headers, "name_param": declared and declared.name_param}
        connection = modern_connection(message, NotifyOnlyOutbound(exchange), **checks)
        match message["method"], {"arguments": None} | message["params"]:
            case "tools/call", {"name": str(name), "arguments": dict() | None as arguments}:
                schema = server._tool_input_schema(name) or {}
                if fault := inbound.validate_mcp_param_headers(schema, arguments or {}, headers):
                    raise MCPError(fault.code, fault.message, fault.data)
        return connection

    async def run(self, prepared: list[tuple[Exchange, Connection]]) -> list[Message]:
        def cancel() -> None:
            for exchange, _ in prepared:
                exchange.cancel()

        connection = self.reply.connection
        if connection.transport.is_closing():
            return []
        pending = tasks = [self.host.start(*pair) for pair in prepared]
        connection.on_lost = cancel
        try:
            while pending:
                _, late = await asyncio.wait(pending, timeout=LIMITS.heartbeat_ms / 1000)
                if pending := list(late):
                    await self.reply.beat()
        finally:
            connection.on_lost = None
        return [reply for task in tasks if (reply := task.result())]


def status_of(request: Message, reply: Message) -> int:
    """Before 2026-07-28 errors travel with 200. So still do those about a call's own arguments."""
    code = reply.get("error", {}).get("code")
    if not is_modern(request) or code in (PARSE_ERROR, INVALID_REQUEST, INVALID_PARAMS):
        return 200
    return inbound.ERROR_CODE_HTTP_STATUS.get(code, 200)
