"""The SDK's server, with strict inputs, coded errors and a time limit on every call."""

import functools
import inspect
import json
from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import (
    INVALID_PARAMS,
    CallToolResult,
    GetPromptResult,
    InputRequiredResult,
    TextContent,
    Tool,
)
from pydantic import AnyUrl

from .calls import Serving, is_serving
from .failures import (
    allowing_errors,
    can_send,
    explain,
    internal_error,
    invalid_input,
    reporting_codes,
    timed_out,
)
from .settings import PACKAGE, SettingError, number_setting
from .skill import read_skill

FIVE_MINUTES_MS = 300_000


class Server(MCPServer[Any]):
    def __init__(self, **options: Any) -> None:
        """Takes the options of MCPServer. Its name and instructions come from skill/SKILL.md."""
        defaults: dict[str, Any] = {
            **read_skill()._asdict(),
            "version": version(PACKAGE.name),
            "log_level": "WARNING",
            # Most servers never change while they run, and a subscription holds up shutdown.
            "subscriptions": False,
        }
        super().__init__(**defaults | options)
        limit_ms = number_setting("MCP_CALL_TIMEOUT_MS", FIVE_MINUTES_MS, range(1, 2**31))
        self.call_limit_seconds = limit_ms / 1000

    def add_tool(
        self,
        fn: Callable[..., Any],
        name: str | None = None,
        title: str | None = None,
        description: str | None = None,
        *args: Any,
        **options: Any,
    ) -> None:
        name = name or fn.__name__
        if self._tool_manager.get_tool(name):
            raise SettingError(f"Two tools are named {name}. Rename the one in {fn.__module__}.")
        description = description or inspect.getdoc(fn)
        super().add_tool(interruptible(fn), name, title, description, *args, **options)

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = {**tool.input_schema, "additionalProperties": False}
            tool.output_schema = tool.output_schema and allowing_errors(tool.output_schema)
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        tool = self._tool_manager.get_tool(name)
        if tool is None:
            raise MCPError(INVALID_PARAMS, f"Unknown tool: {name}")
        # The SDK would drop a misspelt argument, and run the tool without it.
        if unknown := sorted(arguments.keys() - tool.parameters.get("properties", {}).keys()):
            return invalid_input([f"{key}: Unknown argument" for key in unknown]).to_result()

        try:
            with Serving(context), anyio.fail_after(self.call_limit_seconds):
                result = await super().call_tool(name, arguments, context)
        except TimeoutError:
            return timed_out(name, self.call_limit_seconds).to_result()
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
        self, uri: AnyUrl | str, context: Context[Any, Any] | None = None
    ) -> Iterable[ReadResourceContents] | InputRequiredResult:
        # A tool that reads a resource is still the call, and fails as a tool does.
        if is_serving():
            return await super().read_resource(uri, context)
        with Serving(context), reporting_codes():
            return await super().read_resource(uri, context)

    async def get_prompt(
        self,
        name: str,
        arguments: dict[str, Any] | None = None,
        context: Context[Any, Any] | None = None,
    ) -> GetPromptResult | InputRequiredResult:
        with Serving(context), reporting_codes():
            return await super().get_prompt(name, arguments, context)


def interruptible(fn: Callable[..., Any]) -> Callable[..., Any]:
    """A thread cannot be stopped, so a call that is cancelled or late stops waiting for it."""
    if inspect.iscoroutinefunction(fn):
        return fn

    @functools.wraps(fn)
    async def in_thread(**arguments: object) -> object:
        call = functools.partial(fn, **arguments)
        return await anyio.to_thread.run_sync(call, abandon_on_cancel=True)

    return in_thread
