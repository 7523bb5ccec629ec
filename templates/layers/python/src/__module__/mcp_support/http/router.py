"""Every request passes the guards here, whatever its path, and is logged."""

import json
import time
from datetime import UTC, datetime
from typing import Any

from starlette.datastructures import Headers
from starlette.routing import Match
from starlette.types import Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from ..host import Host
from ..pipes import LineWriter
from ..services import are_ready
from ..settings import flag_setting, setting
from .endpoint import Endpoint
from .guards import Sites, check_key, read_key
from .reply import Refusal, Reply

MCP_PATH = "/mcp"
HEALTH_PATH = "/health"
# The status that nginx logs for a client that left before its answer was complete.
CLIENT_LEFT = 499


def log_line(level: str, event: str, **facts: object) -> bytes:
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    entry = {"time": now, "level": level, "event": event, **facts}
    return json.dumps(entry, separators=(",", ":")).encode()


class Router:
    log: LineWriter

    def __init__(self, host: Host) -> None:
        server = host.server
        self.sites = Sites()
        self.logs_served = flag_setting("MCP_LOG_REQUESTS", default=True)
        self.endpoint = endpoint = Endpoint(host)
        # A server that was given a token verifier has the SDK check its callers instead.
        self.key = None if server.settings.auth else read_key()
        # The SDK's application brings that check, its metadata and the custom routes.
        app = server.streamable_http_app()
        server.session_manager.asgi_app = endpoint  # type: ignore[assignment]
        self.routes = app.routes
        # Only behind the guards: to the rate limit, a caller is not who its headers claim.
        proxies = setting("FORWARDED_ALLOW_IPS") or "127.0.0.1"
        self.app: Any = ProxyHeadersMiddleware(app, proxies)  # type: ignore[arg-type]
        # Under the key, the SDK's application has nothing to add to a call but time.
        direct = ProxyHeadersMiddleware(endpoint, proxies)  # type: ignore[arg-type]
        self.mcp: Any = direct if self.key else self.app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reply = scope["state"]["reply"] = Reply(scope, receive, send)
        if scope["path"] == f"{MCP_PATH}/":
            scope["path"] = MCP_PATH
        try:
            await self.route(scope, receive, reply)
        except Refusal as refusal:
            await reply.refuse(refusal)
        finally:
            await self.record(reply, is_probe=scope["path"] == HEALTH_PATH)

    async def route(self, scope: Scope, receive: Receive, reply: Reply) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        is_preflight = scope["method"] == "OPTIONS"
        self.sites.check_host(headers, is_probe=path == HEALTH_PATH)
        reply.headers.update(self.sites.check_origin(headers, is_preflight=is_preflight))

        # Browsers send no credentials with a preflight.
        if is_preflight:
            return await reply.end(204)
        if path == HEALTH_PATH:
            if are_ready():
                return await reply.end(200, b'{"status":"ok"}')
            reply.headers["retry-after"] = "1"
            return await reply.end(503, b'{"status":"starting"}')
        if path != MCP_PATH and all(it.matches(scope)[0] is Match.NONE for it in self.routes):
            raise Refusal(404, "not_found", f"The MCP endpoint is {MCP_PATH}.")
        if self.key:
            check_key(headers, self.key)
        await (self.mcp if path == MCP_PATH else self.app)(scope, receive, reply.forward)

    async def record(self, reply: Reply, *, is_probe: bool) -> None:
        status = reply.status or CLIENT_LEFT
        if status < 400 and not await reply.is_delivered():
            status = CLIENT_LEFT
        is_wanted = status >= 400 or (self.logs_served and not is_probe)
        # A log that nobody reads loses lines rather than holding up the server.
        if is_wanted and not self.log.is_behind:
            level = "warn" if status >= 400 else "info"
            ms = round((time.monotonic() - reply.began) * 1000)
            self.log.write(log_line(level, "request", status=status, ms=ms, **reply.facts))
