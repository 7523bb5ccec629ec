"""The SDK's server, with strict inputs, coded errors, scopes and a time limit on every call."""

import functools
import json
from collections.abc import Awaitable, Callable, Iterable
from importlib.metadata import version
from typing import Any, TypeVar

import anyio
from mcp import MCPError
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.request_state import RequestStateSecurity
from mcp.server.subscriptions import InMemorySubscriptionBus
from mcp.types import (
    INVALID_PARAMS,
    CallToolResult,
    GetPromptResult,
    InputRequiredResult,
    TextContent,
    Tool,
)
from pydantic import AnyUrl

from .calls import Kind, Serving, is_serving
from .catalog import Catalog
from .failures import (
    CodedError,
    allowing_errors,
    can_send,
    explain,
    internal_error,
    invalid_input,
    reporting_codes,
    timed_out,
)
from .inputs import AnyContext, asking
from .scopes import require_scopes
from .settings import PACKAGE, number_setting, state_secret
from .skill import read_skill

T = TypeVar("T")
FIVE_MINUTES_MS = 300_000
# It outlives a reload, and so do the subscriptions to it.
CHANGES = InMemorySubscriptionBus()


class Server(Catalog):
    def __init__(self, **options: Any) -> None:
        """Takes the options of MCPServer. Its name and instructions come from skill/SKILL.md."""
        defaults: dict[str, Any] = {
            **read_skill()._asdict(),
            "version": version(PACKAGE.name),
            "log_level": "WARNING",
            "subscriptions": CHANGES,
            "request_state_security": RequestStateSecurity(keys=[state_secret()]),
        }
        super().__init__(**defaults | options)
        limit_ms = number_setting("MCP_CALL_TIMEOUT_MS", FIVE_MINUTES_MS, range(1, 2**31))
        self.call_limit_seconds = limit_ms / 1000

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = {**tool.input_schema, "additionalProperties": False}
            tool.output_schema = tool.output_schema and allowing_errors(tool.output_schema)
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: AnyContext | None = None
    ) -> CallToolResult | InputRequiredResult:
        tool = self._tool_manager.get_tool(name)
        if tool is None:
            raise MCPError(INVALID_PARAMS, f"Unknown tool: {name}")
        # The SDK would drop a misspelt argument, and run the tool without it.
        if unknown := sorted(arguments.keys() - tool.parameters.get("properties", {}).keys()):
            return invalid_input([f"{key}: Unknown argument" for key in unknown]).to_result()

        run = functools.partial(super().call_tool, name, arguments)
        try:
            result = await self._run("tool", name, run, context)
        # A library that gives up by exiting must not take the server with it.
        except (ToolError, SystemExit) as error:
            result = explain(name, error).to_result()

        if not can_send(result):
            return internal_error(name).to_result()
        # An agent shows a result without content as "no output".
        if isinstance(result, CallToolResult) and not result.content:
            result.content = [TextContent(text=json.dumps(result.structured_content))]
        return result

    async def read_resource(
        self, uri: AnyUrl | str, context: AnyContext | None = None
    ) -> Iterable[ReadResourceContents] | InputRequiredResult:
        run = functools.partial(super().read_resource, uri)
        # A tool that reads a resource is still the call, and fails as a tool does.
        if is_serving():
            require_scopes(str(uri), self.scopes_of("resource", str(uri)))
            return await run(context)
        with reporting_codes():
            return await self._run("resource", str(uri), run, context)

    async def get_prompt(
        self, name: str, arguments: dict[str, Any] | None = None, context: AnyContext | None = None
    ) -> GetPromptResult | InputRequiredResult:
        run = functools.partial(super().get_prompt, name, arguments)
        with reporting_codes():
            return await self._run("prompt", name, run, context)

    def timeout_of(self, kind: Kind, name: str) -> CodedError:
        """A late call may have taken effect, so only one that is safe to repeat is retryable."""
        tool = self._tool_manager.get_tool(name)
        hints = tool and tool.annotations
        safe = kind != "tool" or bool(hints and (hints.read_only_hint or hints.idempotent_hint))
        return timed_out(name, self.call_limit_seconds, repeatable=safe)

    async def _run(
        self,
        kind: Kind,
        name: str,
        run: Callable[[AnyContext | None], Awaitable[T]],
        context: AnyContext | None,
    ) -> T:
        # HTTP has checked the request, but middleware may since have named something else.
        require_scopes(name, self.scopes_of(kind, name))
        with Serving(context), anyio.move_on_after(self.call_limit_seconds):
            return await asking(run, context)
        raise self.timeout_of(kind, name)
