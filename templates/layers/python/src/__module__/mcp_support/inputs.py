"""Lets code that returns an InputRequiredResult ask clients of either era."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from mcp import MCPError
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.message import ServerMessageMetadata
from mcp.types import (
    MISSING_REQUIRED_CLIENT_CAPABILITY,
    CreateMessageResultWithTools,
    ElicitResult,
    InputRequiredResult,
    InputResponseRequestParams,
    ListRootsResult,
)
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from .failures import CodedError

T = TypeVar("T")
AnyContext = Context[Any, Any]

# For each request that a server may send: the capability that it takes, and its answer.
QUESTIONS: dict[str, tuple[str, Any]] = {
    "elicitation/create": ("elicitation", ElicitResult),
    "sampling/createMessage": ("sampling", CreateMessageResultWithTools),
    "roots/list": ("roots", ListRootsResult),
}
MOST_ROUNDS = 32


async def asking(run: Callable[[AnyContext | None], Awaitable[T]], context: AnyContext | None) -> T:
    """A 2026-07-28 client repeats the call with its answers. For the others, that is done here."""
    try:
        result = await run(context)
        for _ in range(MOST_ROUNDS):
            if context is None or not isinstance(result, InputRequiredResult):
                return result
            require_capabilities(result, context)
            if is_modern(context):
                return result
            context = await with_answers(result, context)
            result = await run(context)
    except MCPError as error:
        lacking = error.error.code == MISSING_REQUIRED_CLIENT_CAPABILITY
        if is_modern(context) or not (lacking or isinstance(error, NoBackChannelError)):
            raise
        reason = (
            error.error.message if lacking else "The client cannot be reached for an elicitation."
        )
        raise CodedError("INPUT_UNAVAILABLE", reason) from error
    raise CodedError("INPUT_UNAVAILABLE", f"The call asked for input {MOST_ROUNDS} times.")


def is_modern(context: AnyContext | None) -> bool:
    return not context or context.request_context.protocol_version in MODERN_PROTOCOL_VERSIONS


def require_capabilities(result: InputRequiredResult, context: AnyContext) -> None:
    for request in (result.input_requests or {}).values():
        capability, _ = QUESTIONS[request.method]
        if getattr(context.client_capabilities, capability, None) is None:
            raise MCPError(
                MISSING_REQUIRED_CLIENT_CAPABILITY,
                f"This call needs the {capability} capability, which the client did not declare.",
                {"requiredCapabilities": {capability: {}}},
            )


async def with_answers(result: InputRequiredResult, context: AnyContext) -> AnyContext:
    request_context = context.request_context
    related = ServerMessageMetadata(related_request_id=request_context.request_id)
    answers: dict[str, Any] = {}
    for key, request in (result.input_requests or {}).items():
        _, kind = QUESTIONS[request.method]
        answer = await request_context.session.send_request(request, kind, metadata=related)
        answers[key] = answer.model_dump(by_alias=True, exclude_none=True)
    return Context(
        request_context=request_context,
        mcp_server=context.mcp_server,
        input_params=InputResponseRequestParams.model_validate(
            {"inputResponses": answers, "requestState": result.request_state}
        ),
        subscriptions=context._subscriptions,
    )
