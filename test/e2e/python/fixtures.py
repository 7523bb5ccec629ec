"""What test/contract/fixtures and test/http/support.ts are to TypeScript. It goes into a project."""

import asyncio
import json
import os
import re
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import anyio
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, Resolve
from mcp.types import (
    CallToolResult,
    Completion,
    ElicitRequest,
    ElicitRequestFormParams,
    Icon,
    ImageContent,
    InputRequiredResult,
    TextContent,
    ToolAnnotations,
)
from pydantic import BaseModel, Field

from ..errors import ToolError
from ..mcp_support import current_call
from ..mcp_support.limits import LIMITS
from ..server import server

print("noise at import", flush=True)
sys.__stdout__.write("noise left unflushed")

for name, value in json.loads(os.environ.get("TEST_LIMITS", "{}")).items():
    field = re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name)
    assert hasattr(LIMITS, field), field
    setattr(LIMITS, field, value)

if os.environ.get("TEST_PAST"):
    now = time.time
    time.time = lambda: now() - 601

NOT_UNICODE = b"caf\xe9.txt".decode(errors="surrogateescape")
DECORATED = {"icons": [Icon(src="data:image/png;base64,AQID")], "meta": {"example.com/a": 1}}
counts = {"started": 0, "stopped": 0}
fixture = server.tool(annotations=ToolAnnotations(read_only_hint=True))


def mirrored(header: str) -> Any:
    return Field(json_schema_extra={"x-mcp-header": header})


@fixture
def calculator(operation: Literal["multiply"], operand1: int, operand2: int) -> dict[str, Any]:
    return {"operation": operation, "operands": [operand1, operand2], "result": operand1 * operand2}


@fixture
def timestamp(timezone: str = "UTC") -> dict[str, str]:
    return {"timezone": timezone, "now": datetime.now(UTC).isoformat()}


@fixture
def fixture_noise() -> dict[str, bool]:
    print("noise in a call")
    print("noise without a newline", end="")
    sys.__stdout__.write("noise on an imported stream, kept in its buffer until exit")
    os.write(1, b"noise on a descriptor")
    return {"ok": True}


@fixture
def fixture_child() -> dict[str, bool]:
    for word in ("one", "two", "three"):
        child = f"open(0).read(); print('child {word}', end='')"
        subprocess.run([sys.executable, "-Sc", child], check=True)
    return {"ok": True}


@fixture
def fixture_variables() -> dict[str, list[str]]:
    child = [sys.executable, "-Sc", "import os; print(*os.environ)"]
    return {"names": subprocess.check_output(child, text=True).split()}


@fixture
async def fixture_fail(how: str) -> dict[str, bool]:
    match how:
        case "planned":
            raise ToolError("BUSY", 'Try again "soon".', retryable=True)
        case "file name":
            raise ToolError("BUSY", NOT_UNICODE)
        case "exit":
            sys.exit(3)
        case "cancelled":
            raise asyncio.CancelledError
        case "output":
            return {"ok": "hunter2"}
        case "hang":
            await anyio.to_thread.run_sync(threading.Event().wait)
        case "crash" | "reject":
            raise RuntimeError("password=hunter2")
        case "stray":
            asyncio.get_running_loop().create_future().set_exception(Exception("nobody waits for this"))
    return {"ok": True}


@fixture
async def fixture_wait(ms: int, context: Context) -> dict[str, int]:
    counts["started"] += 1
    print("wait started", file=sys.stderr)
    try:
        await context.report_progress(1, 2, "started")
        await context.report_progress(1, 2, "not rising")
        await anyio.sleep(ms / 1000)
    except anyio.get_cancelled_exc_class():
        counts["stopped"] += 1
        print("wait stopped", file=sys.stderr)
        raise
    await context.report_progress(2, 2, "finished")
    return {"waited": ms}


@fixture
def fixture_counts() -> dict[str, int]:
    return counts


@server.tool()
async def fixture_pay() -> None:
    with anyio.CancelScope(shield=True):
        await anyio.sleep_forever()


@fixture
async def fixture_chatter(steps: int, context: Context) -> dict[str, int]:
    for done in range(1, steps + 1):
        await context.report_progress(done, steps)
    await anyio.sleep(0.5)
    return {"steps": steps}


@fixture
async def fixture_flood(events: int, megabytes: int, context: Context):
    for done in range(1, events + 1):
        await context.report_progress(done, events, "x" * 100_000)
    print('{"event":"flooded"}', file=sys.stderr)
    return "x" * megabytes * 2**20


@fixture
async def fixture_block(ms: int, context: Context) -> dict[str, int]:
    await context.report_progress(1)
    time.sleep(ms / 1000)
    await anyio.sleep(0.05)
    return {"waited": ms}


@fixture
async def fixture_give(what: str):
    if what == "image":
        image = ImageContent(data="AAAA", mime_type="image/png")
        text = TextContent(text='{"width":1}')
        return CallToolResult(content=[image, text], structured_content={"width": 1})
    if what == "large":
        return CallToolResult(content=[], structured_content={"text": "é" * 1_000_000})
    if what == "counted":
        counts["started"] += 1
        print(f"gave {counts['started']}.")
        return "x" * 2**20
    return f"{len(what)} characters"


@server.tool(**DECORATED)
def fixture_raw() -> CallToolResult:
    return CallToolResult(content=[TextContent(text="raw")], _meta={"example.com/b": 2})


@fixture
def fixture_mirror(
    text: Annotated[str, mirrored("Text")],
    count: Annotated[int, mirrored("Count")],
    inner: Annotated[
        dict[str, Any],
        Field(json_schema_extra={"properties": {"on": {"type": "boolean", "x-mcp-header": "On"}}}),
    ],
) -> dict[str, Any]:
    return {"text": text, "count": count, "inner": inner}


@fixture
def fixture_client(context: Context) -> dict[str, Any]:
    client = context.session.client_params.model_dump(exclude_none=True)
    return {**client["client_info"], "capabilities": client["capabilities"]}


def question(key: str, message: str, state: str | None = None) -> InputRequiredResult:
    schema = {"type": "object", "properties": {key: {"type": "string"}}, "required": [key]}
    form = ElicitRequest(params=ElicitRequestFormParams(message=message, requested_schema=schema))
    return InputRequiredResult(input_requests={key: form}, request_state=state)


@fixture
def fixture_ask(about: str, rounds: int, context: Context) -> dict[str, Any] | InputRequiredResult:
    words = json.loads(context.request_state or "[]")
    if answer := (context.input_responses or {}).get("word"):
        if answer.action != "accept":
            return {"action": answer.action}
        words += answer.content.values()
    if len(words) == rounds:
        return {"words": words}
    return question("word", f"{about} {len(words) + 1}", json.dumps(words))


class Confirmation(BaseModel):
    confirm: bool


def confirmation(id: str) -> Elicit[Confirmation]:
    return Elicit(f"Cancel {id}?", Confirmation)


@server.tool()
def orders_cancel(
    id: str, answer: Annotated[ElicitationResult[Confirmation], Resolve(confirmation)]
) -> dict[str, Any]:
    return {"id": id, "cancelled": answer.action == "accept" and answer.data.confirm}


@server.prompt()
def apology(tone: str, context: Context) -> str | InputRequiredResult:
    if answer := (context.input_responses or {}).get("reason"):
        return f"Write a {tone} apology for {answer.content['reason']}."
    return question("reason", "What went wrong?")


@fixture
@server.resource("fixture://name")
@server.prompt()
def fixture_name() -> str:
    return NOT_UNICODE


@fixture
@server.resource("fixture://stuck")
@server.prompt()
def fixture_stuck() -> str:
    print("stuck")
    while not os.path.exists(os.environ.get("TEST_RELEASE", "")):
        time.sleep(0.2)
    return "released"


@fixture
def fixture_threads() -> dict[str, int]:
    return {"threads": threading.active_count()}


@fixture
async def fixture_read(uri: str, context: Context) -> dict[str, str]:
    return {"text": (await context.read_resource(uri))[0].content}


@server.resource("files://logo", mime_type="image/png", **DECORATED)
def logo() -> bytes:
    return bytes([1, 2, 3])


@server.resource("orders://by-id/{id}")
def order(id: str) -> str:
    if id == "crash":
        raise RuntimeError("password=hunter2")
    if id == "slow":
        threading.Event().wait()
    if id == "missing":
        raise ToolError("NOT_FOUND", "The order was not found.")
    return f"Order {id}"


@server.resource("policy://returns")
def returns() -> str:
    return "Within 30 days."


@server.resource("products://by-sku/MUG", name="MUG")
def mug() -> str:
    return "A mug."


@server.tool(scopes=["orders:write"])
def fixture_scoped() -> dict[str, bool]:
    return {"ok": True}


def subject() -> str:
    caller = current_call().caller
    return caller.subject if caller else "undefined"


@server.resource("private://{id}", scopes=["orders:read"])
def private_resource(id: str) -> str:
    return subject()


server.resource("ledger://all", scopes=["orders:read"])(subject)
server.prompt("private", scopes=["orders:read"])(subject)


@server.prompt(icons=DECORATED["icons"], meta=DECORATED["meta"])
def review(topic: str) -> str:
    return f"Review {topic}."


@server.completion()
async def complete(ref: object, argument: Any, context: object) -> Completion:
    known = {"sku": ["MUG"], "tone": ["warm"], "id": ["mine"]}
    return Completion(values=known.get(argument.name, []))
