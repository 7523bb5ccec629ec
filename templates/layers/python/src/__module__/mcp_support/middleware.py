"""One kind of function that runs around tools, resources and prompts alike."""

import functools
import inspect
import logging
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from mcp import MCPError
from mcp.server import MethodHandler, MethodMiddleware, ServerRequestContext
from mcp.types import Result as Result

from .base import Server
from .calls import Call, call_in
from .failures import CodedError, internal_error
from .settings import SettingError

logger = logging.getLogger(__name__)

Next = Callable[[Call], Awaitable[Result]]
Middleware = Callable[[Call, Next], Awaitable[Result]]

defined: list[Middleware] = []


def define_middleware(function: Middleware) -> Middleware:
    """Runs `function(call, call_next)` around every call. The first one defined is outermost."""
    if not inspect.iscoroutinefunction(function):
        raise SettingError(f"The middleware {function.__name__} must be an async def.")
    defined.append(function)
    return function


def install_middleware(server: Server) -> None:
    # A server that has none pays nothing for it.
    if defined:
        server.middleware.append(Chain(server))


class Chain(MethodMiddleware):
    def __init__(self, server: Server) -> None:
        self.server = server
        # A copy, as a reload defines others while this server still has calls.
        self.middleware = list(defined)

    async def run(
        self, ctx: ServerRequestContext[Any], params: Any, call_next: MethodHandler[Any, Result]
    ) -> Result:
        async def handle(call: Call) -> Result:
            named = {"name": call.name, "arguments": call.arguments}
            changes = {"uri": call.name} if call.kind == "resource" else named
            meta = dict.fromkeys(asked.meta) | dict(call.meta)
            context = ctx if call.meta is asked.meta else ctx.with_meta(meta)
            return await call_next(context, params.model_copy(update=changes))

        asked = call_in(ctx)
        outermost: Next = handle
        for middleware in reversed(self.middleware):
            outermost = functools.partial(step, middleware, outermost)
        try:
            # The extra second lets middleware see the TIMEOUT of a tool that overruns.
            with anyio.move_on_after(self.server.call_limit_seconds + 1):
                return await outermost(asked)
            failure = self.server.timeout_of(asked.kind, asked.name)
        except CodedError as error:
            failure = error
        except MCPError:
            raise
        except (Exception, SystemExit):
            logger.exception("The call of %r failed", asked.name)
            failure = internal_error(asked.name)
        if asked.kind == "tool":
            return failure.to_result()
        raise failure.to_protocol_error()

    on_call_tool = on_read_resource = on_get_prompt = run


async def step(middleware: Middleware, call_next: Next, call: Call) -> Result:
    result: object = await middleware(call, call_next)
    if not isinstance(result, Result):
        raise TypeError(f"{middleware.__name__} must return a result, such as that of call_next.")
    return result
