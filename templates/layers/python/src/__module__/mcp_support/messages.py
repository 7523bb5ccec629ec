"""JSON-RPC messages: reading them, and writing replies."""

import json
import logging
import re
from typing import Any

from mcp import MCPError
from mcp.types import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    PARSE_ERROR,
    PROTOCOL_VERSION_META_KEY,
    ErrorData,
)
from pydantic_core import from_json, to_json

from .failures import CodedError
from .limits import LIMITS

logger = logging.getLogger(__name__)

Message = dict[str, Any]
RequestId = int | str

BATCH_VERSION = "2025-03-26"
BYTE_ORDER_MARK = b"\xef\xbb\xbf"

# Clients put the id before or after `params`, with only short texts such as the method beside it.
ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,18})|"[ !#-\[\]-~]*")\s*'
TEXT_FIELD = rb'"\w+"\s*:\s*"[^"\\]*"\s*'
FIRST_ID = re.compile(rb"\s*\{\s*(?:%b,\s*)*%b," % (TEXT_FIELD, ID))
LAST_ID = re.compile(rb",\s*%b(?:,\s*%b)*\}\s*\Z" % (ID, TEXT_FIELD))
EDGE_BYTES = 512


def parse(data: bytes) -> Any:
    try:
        return from_json(data.removeprefix(BYTE_ORDER_MARK), allow_inf_nan=False)
    except ValueError as error:
        raise MCPError(PARSE_ERROR, "The message is not UTF-8 JSON.") from error


def id_at_edges(data: bytes) -> RequestId | None:
    """The id of a message that cannot be parsed. Without it, the client would wait for good."""
    found = FIRST_ID.match(data[:EDGE_BYTES]) or LAST_ID.search(data[-EDGE_BYTES:])
    return json.loads(found[1]) if found else None


def id_of(value: object) -> RequestId | None:
    request_id = value.get("id") if isinstance(value, dict) else None
    return request_id if type(request_id) in (int, str) else None


def check_message(value: object) -> Message:
    if isinstance(value, dict) and value.get("jsonrpc") == "2.0":
        if "method" not in value:
            if "result" in value or "error" in value:
                return value
        elif (
            isinstance(value["method"], str)
            and isinstance(value.get("params"), dict | None)
            and ("id" not in value or id_of(value) is not None)
        ):
            return value
    raise MCPError(INVALID_REQUEST, "This is not a JSON-RPC 2.0 message.")


def check_batch(batch: list[Any], version: str) -> None:
    if version != BATCH_VERSION:
        problem = f"Only revision {BATCH_VERSION} has batches. Send one message at a time."
    elif not 0 < len(batch) <= LIMITS.batch_length or any(map(stands_alone, batch)):
        problem = f"A batch is 1 to {LIMITS.batch_length} JSON-RPC messages, without initialize."
    else:
        return
    raise MCPError(INVALID_REQUEST, problem)


def stands_alone(value: object) -> bool:
    return isinstance(value, dict) and (value.get("method") == "initialize" or is_modern(value))


def is_request(message: Message) -> bool:
    return "method" in message and "id" in message


def is_cancellation(message: Message) -> bool:
    return message.get("method") == "notifications/cancelled" and "id" not in message


def is_modern(message: Message) -> bool:
    """From 2026-07-28, each request names its revision, and there is no handshake."""
    match message.get("params"):
        case {"_meta": dict(meta)}:
            return PROTOCOL_VERSION_META_KEY in meta
    return False


def error_reply(request_id: RequestId | None, error: ErrorData) -> Message:
    # The schemas of both eras reject a null id.
    named = {} if request_id is None else {"id": request_id}
    return {"jsonrpc": "2.0", **named, "error": error.model_dump(exclude_none=True)}


def failure_reply(request: Message, failure: CodedError) -> Message:
    if request["method"] != "tools/call":
        return error_reply(id_of(request), failure.to_protocol_error().error)
    unknown = None if is_modern(request) else {"result_type"}
    result = failure.to_result().model_dump(by_alias=True, exclude_none=True, exclude=unknown)
    return {"jsonrpc": "2.0", "id": id_of(request), "result": result}


def encode_reply(reply: Message | list[Message]) -> bytes:
    if isinstance(reply, list):
        return b"[%b]" % b",".join(map(encode_reply, reply))
    try:
        return to_json(reply, inf_nan_mode="null")
    except ValueError as error:
        # Such as a file name in another encoding.
        logger.error("A reply cannot be sent: %s", error)
        hidden = ErrorData(code=INTERNAL_ERROR, message="The server's log has the cause.")
        return to_json(error_reply(reply.get("id"), hidden))
