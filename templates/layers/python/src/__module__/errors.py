"""The failures that tools report."""

from typing import Literal

from .mcp_support import CodedError

# Callers branch on these. Add codes freely, and never rename one.
ErrorCode = Literal["INVALID_INPUT", "NOT_FOUND", "UNAVAILABLE"]


class ToolError(CodedError):
    """A failure that the model reads, so say what went wrong and what to do next."""

    def __init__(self, code: ErrorCode, message: str, *, retryable: bool = False) -> None:
        super().__init__(code, message, retryable=retryable)
