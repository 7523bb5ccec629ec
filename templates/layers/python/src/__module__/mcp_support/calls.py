"""What middleware, tools, resources and prompts can know about the request that they serve."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from mcp.server import ServerRequestContext
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.mcpserver import Context

Kind = Literal["tool", "resource", "prompt"]
KINDS: dict[str, Kind] = {
    "tools/call": "tool",
    "resources/read": "resource",
    "prompts/get": "prompt",
}


@dataclass(frozen=True)
class Caller:
    """Whom the request's token stands for."""

    subject: str
    client_id: str
    scopes: tuple[str, ...]


@dataclass(frozen=True)
class Call:
    kind: Kind
    name: str
    """For a resource, its URI."""
    arguments: dict[str, Any]
    """As the client sent them, so not yet validated. A resource has none."""
    meta: Mapping[str, Any]
    """The request's _meta."""
    caller: Caller | None
    """Set when the server has a token verifier."""
    headers: Mapping[str, str] = field(repr=False)
    """By lowercase name, and without Authorization. There are none on stdio."""
    context: ServerRequestContext[Any] = field(repr=False)
    """The SDK's own view of the request."""


def call_in(context: ServerRequestContext[Any]) -> Call:
    kind, params, token = KINDS[context.method], context.params or {}, get_access_token()
    headers = context.request.headers if context.request else {}
    return Call(
        kind=kind,
        name=params["uri" if kind == "resource" else "name"],
        arguments={} if kind == "resource" else dict(params.get("arguments") or {}),
        meta=params.get("_meta") or {},
        caller=Caller(token.subject or token.client_id, token.client_id, tuple(token.scopes))
        if token
        else None,
        headers={name: value for name, value in headers.items() if name != "authorization"},
        context=context,
    )


served: ContextVar[Context[Any, Any] | None] = ContextVar("served", default=None)


class Serving:
    """Marks the request that the code inside runs for. A class is quicker than a generator."""

    def __init__(self, context: Context[Any, Any] | None) -> None:
        self.context = context

    def __enter__(self) -> None:
        self.token = served.set(self.context or served.get())

    def __exit__(self, *_: object) -> None:
        served.reset(self.token)


def is_serving() -> bool:
    return served.get() is not None


def current_call() -> Call:
    """The call that the running tool, resource or prompt is answering."""
    if context := served.get():
        return call_in(context.request_context)
    raise RuntimeError("current_call() works only while a tool, resource or prompt runs.")
