import logging
import time
from dataclasses import replace

from shop_mcp.errors import ToolError
from shop_mcp.mcp_support import Call, Next, Result, define_middleware

logger = logging.getLogger(__name__)
logger.setLevel(logging.INFO)


@define_middleware
async def log_calls(call: Call, call_next: Next) -> Result:
    began = time.monotonic()
    try:
        return await call_next(call)
    finally:
        trace = call.meta.get("traceparent") or call.headers.get("traceparent")
        seconds = time.monotonic() - began
        logger.info("%s %r took %.3f s, trace %r", call.kind, call.name, seconds, trace)


@define_middleware
async def only_owner_writes(call: Call, call_next: Next) -> Result:
    if call.name == "notes_add" and call.caller and call.caller.subject != "owner":
        raise ToolError("FORBIDDEN", "Only the owner may add notes.")  # Add the code to errors.py.
    return await call_next(call)


@define_middleware
async def upper_case_skus(call: Call, call_next: Next) -> Result:
    if isinstance(sku := call.arguments.get("sku"), str):
        call = replace(call, arguments={**call.arguments, "sku": sku.upper()})
    return await call_next(call)
