"""Turns whatever a tool raises into a result that the model can act on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp import MCPError
from mcp.server.mcpserver import exceptions as sdk
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS, CallToolResult, TextContent
from pydantic import BaseModel, ValidationError

logger = logging.getLogger(__name__)

ERROR_SCHEMA = {
    "type": "object",
    "description": "Present, alone, when the call failed.",
    "properties": {
        "code": {"type": "string"},
        "retryable": {"type": "boolean"},
        "message": {"type": "string"},
    },
    "required": ["code", "retryable", "message"],
}


class CodedError(sdk.ToolError):
    def __init__(
        self,
        code: str,
        message: str,
        *,
        retryable: bool = False,
        details: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.details = details
        self.code = code
        self.retryable = retryable

    def to_result(self) -> CallToolResult:
        """Some agents show the model only the text, and others only the structured half."""
        return CallToolResult(
            content=[TextContent(text=self._text())],
            structured_content={"error": self._fields()},
            is_error=True,
        )

    def to_protocol_error(self) -> MCPError:
        """For resources and prompts, whose results cannot say that they failed."""
        wrong_request = self.code in ("INVALID_INPUT", "NOT_FOUND")
        number = INVALID_PARAMS if wrong_request else INTERNAL_ERROR
        return MCPError(number, self._text(), self._fields())

    def _text(self) -> str:
        return f"{self.code}: {self}" + (" (retryable)" if self.retryable else "")

    def _fields(self) -> dict[str, object]:
        fields = {"code": self.code, "retryable": self.retryable, "message": str(self)}
        return {**fields, "details": self.details} if self.details else fields


@contextmanager
def reporting_codes() -> Iterator[None]:
    """The SDK would hide a CodedError from a resource or a prompt, as it does a crash."""
    try:
        yield
    except (sdk.UnexpectedResourceError, ValueError) as error:
        cause = error.__cause__
        # A prompt's error is wrapped twice.
        for inner in (cause, cause and cause.__cause__):
            if isinstance(inner, CodedError):
                raise inner.to_protocol_error() from error
        raise
    except CodedError as error:
        raise error.to_protocol_error() from error


def explain(tool: str, error: sdk.ToolError | SystemExit) -> CodedError:
    """The SDK wraps what was raised. Only what was meant for the model gets through."""
    cause = error.__cause__
    if isinstance(error, CodedError):
        return error
    if isinstance(error, sdk.UnexpectedToolError | SystemExit):
        logger.error("Tool %s failed", tool, exc_info=cause or error)
        return internal_error(tool)
    if isinstance(cause, CodedError):
        return cause
    if isinstance(cause, ValidationError):
        return invalid_input(faults_in(cause))
    return CodedError("FAILED", str(cause or error))


def internal_error(tool: str) -> CodedError:
    return CodedError("INTERNAL_ERROR", f"{tool} failed. The server's log has the cause.")


def timed_out(name: str, seconds: float, *, repeatable: bool = False) -> CodedError:
    advice = "Ask for less." if repeatable else "It may have taken effect: check before repeating."
    message = f"{name} did not finish within {seconds:g} s. {advice}"
    return CodedError("TIMEOUT", message, retryable=repeatable)


def can_send(message: BaseModel) -> bool:
    """Text that is not Unicode, such as a file name in another encoding, cannot be sent."""
    try:
        message.model_dump_json()
    except ValueError as error:
        logger.error("A reply cannot be sent: %s", error)
        return False
    return True


def faults_in(error: ValidationError) -> list[str]:
    """Unlike the error's own text, these do not repeat the input."""
    faults = ((".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors())
    return [f"{place}: {problem}" if place else problem for place, problem in faults]


def invalid_input(faults: list[str]) -> CodedError:
    return CodedError("INVALID_INPUT", f"{'; '.join(faults)}. Correct that and call again.")


def allowing_errors(schema: dict[str, Any]) -> dict[str, Any]:
    """Older clients check failed results against the output schema too, so it must admit them."""
    if schema.get("type") != "object":
        return schema
    properties = schema.get("properties", {})
    own = properties.get("error")
    error = {"anyOf": [own, ERROR_SCHEMA]} if own else ERROR_SCHEMA
    widened = {**schema, "properties": {**properties, "error": error}}
    if required := widened.pop("required", None):
        widened["anyOf"] = [{"required": required}, {"required": ["error"]}]
    return widened
